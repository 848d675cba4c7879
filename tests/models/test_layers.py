import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from qgbench.models.layers import AdditiveAttention, Bidirectional, Dropout, GRUCell, LSTMCell


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM])
def test_bidirectional_equals_packed_sequences(kind):
    ours, theirs = Bidirectional(kind, 3, 4), kind(3, 4, batch_first=True, bidirectional=True)
    backward = {f"{k}_reverse": v for k, v in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | backward)
    inputs, lengths = torch.randn(3, 5, 3), torch.tensor([5, 3, 1])
    real = torch.arange(5) < lengths[:, None]
    states, last = theirs(pack_padded_sequence(inputs, lengths, batch_first=True))
    *directions, our_last = ours(inputs, real)
    expected = pad_packed_sequence(states, batch_first=True)[0]
    torch.testing.assert_close(torch.cat(directions, -1)[real], expected[real])
    torch.testing.assert_close(our_last, torch.cat([*(last[0] if kind is nn.LSTM else last)], -1))


def test_the_gru_cell_is_pytorchs():
    ours, theirs = GRUCell(2, 3, 4), nn.GRUCell(5, 4)
    theirs.weight_ih.data = torch.cat([ours.word.weight, ours.context.weight], 1)
    theirs.bias_ih, theirs.weight_hh, theirs.bias_hh = (
        ours.word.bias,
        ours.state.weight,
        ours.state.bias,
    )
    word, context, state = torch.randn(6, 9).split([2, 3, 4], 1)
    expected = theirs(torch.cat([word, context], 1), state)
    torch.testing.assert_close(ours(ours.word(word), context, state), expected)


def test_the_lstm_cell_is_pytorchs():
    ours, theirs = LSTMCell(2, 3, 4), nn.LSTMCell(5, 4)
    gates = torch.arange(16).view(4, 4)[[0, 1, 3, 2]].flatten()  # PyTorch's order
    weights = torch.cat([ours.word.weight, ours.rest.weight], 1)[gates]
    theirs.weight_ih.data, theirs.weight_hh.data = weights.split([5, 4], 1)
    theirs.bias_ih.data, theirs.bias_hh.data = ours.word.bias[gates], torch.zeros(16)
    word, context, state, cell = torch.randn(6, 13).split([2, 3, 4, 4], 1)
    expected = theirs(torch.cat([word, context], 1), (state, cell))
    torch.testing.assert_close(ours(ours.word(word), [context], state, cell), expected)


@pytest.mark.parametrize("normalized", [False, True])
def test_attention_is_the_tanh_formula(normalized):
    attention = AdditiveAttention(3, 4, 5, normalized)
    states, query = torch.randn(2, 6, 3), torch.randn(2, 1, 4)
    v = attention.v / attention.v.norm() if normalized else attention.v
    alpha = ((attention.keys(states) + attention.query(query)).tanh() @ v)[:, None, :4].softmax(-1)
    real = (torch.arange(6) < 4).expand(2, 6)
    _, context = attention(attention.remember(states, real), query)
    torch.testing.assert_close(context, alpha @ states[:, :4])


def test_dropout_has_its_rate_and_keeps_the_mean():
    dropped = Dropout(0.4)(torch.ones(100_001))
    assert dropped.eq(0).float().mean() == pytest.approx(0.4, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
