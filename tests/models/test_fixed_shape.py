"""The step that a GPU captures as a graph, checked on the CPU."""

import pytest
import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException, FakeTensorMode

from qgbench.models.base import collate
from qgbench.training.batches import PaddedTable
from tests.models.helpers import CPU

CHOSEN = [40, 3, 77, 12, 200]


def batches(system, rows):
    """As it is collated, and as a graph gets it."""
    examples = [system.codec.encode(row) for row in rows]
    table = PaddedTable(examples, CPU)
    padded = table.batch(torch.tensor(CHOSEN), table.widths(CHOSEN))
    return collate([examples[index] for index in CHOSEN], CPU), padded


def loss_and_gradients(model, batch, fixed_shape):
    torch.manual_seed(0)
    log_p, counted = model(batch, fixed_shape)
    loss = log_p.where(counted, 0).sum()
    return loss, counted.sum(), torch.autograd.grad(loss, list(model.parameters()))


def test_it_gives_the_eager_loss_and_gradients(make, name, rows):
    smoothing = {"label_smoothing": 0.1} if name in ("unilm", "unilm-wt", "t5") else {}
    system = make(name, dropout=0, **smoothing)
    model, (tight, padded) = system.model.train(), batches(system, rows)
    assert any(padded[key].size(1) > tight[key].size(1) for key in tight)
    found, expected = (
        loss_and_gradients(model, padded, True),
        loss_and_gradients(model, tight, False),
    )
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["unilm", "unilm-wt"])
def test_only_the_drawn_masks_count(make, name, rows):
    system = make(name, masking="in-place", mask_rate=0.5)
    model, (_, padded) = system.model.train(), batches(system, rows)
    found, expected = (loss_and_gradients(model, padded, fixed) for fixed in (True, False))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    assert 0 < found[1] < padded["target"].count_nonzero()


@pytest.mark.slow
def test_no_shape_depends_on_the_data(make, name, rows):
    """Fake tensors have shapes but no values, so whatever needs a value fails on them."""
    system = make(name, dropout=0.1)
    model, (_, padded) = system.model.train(), batches(system, rows)
    with FakeTensorMode(allow_non_fake_inputs=True) as mode, torch.backends.mkldnn.flags(False):
        fake = {key: mode.from_tensor(tensor) for key, tensor in padded.items()}
        loss, _, gradients = loss_and_gradients(model, fake, True)
        assert (loss.shape, gradients[0].shape) == ((), next(model.parameters()).shape)
        with pytest.raises(DynamicOutputShapeException):
            model(fake, False)


def test_few_shapes_cover_every_batch():
    examples = [
        {"source": [1] * s, "tags": [2] * s, "target": [3] * t, "answer": [4] * a}
        for s, t, a in [(1, 1, 1), (8, 4, 16), (9, 5, 17), (30, 2, 3)]
    ]
    table = PaddedTable(examples, CPU)
    assert table.widths([0]) == table.widths([0, 1]) == (8, 8, 4, 16)
    assert table.widths([2, 3]) == (32, 32, 8, 32)
    assert table.batch(torch.tensor([2, 0]), (16, 16, 8, 32))["target"].tolist() == [
        [3, 3, 3, 3, 3, 0, 0, 0],
        [3, 0, 0, 0, 0, 0, 0, 0],
    ]
