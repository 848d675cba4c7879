"""Layers that the models share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qgbench.base.cpu import dense
from qgbench.models.deferred import Linear, for_product, plain

# Stands in for log 0 where -inf would turn a gradient into NaN.
IMPOSSIBLE = -1e9


class Bidirectional(nn.Module):
    """One recurrent layer each way. The second reads each row reversed, padding left at the end.

    That gives what packed sequences give, faster and with no lengths on the host.
    """

    def __init__(self, kind: type[nn.GRU] | type[nn.LSTM], inputs: int, hidden: int) -> None:
        super().__init__()
        self.rightward = kind(inputs, hidden, batch_first=True)
        self.leftward = kind(inputs, hidden, batch_first=True)

    def forward(self, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Both directions' states [B, S, H], and their last states side by side [B, 2H]."""
        rows = torch.arange(len(real), device=real.device)
        places = torch.arange(real.size(1), device=real.device)
        last = real.sum(1) - 1  # [B]
        mirrored = torch.where(real, last[:, None] - places, places)  # [B, S]
        order = (mirrored + rows[:, None] * len(places)).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, order).view_as(states)

        precision = inputs.dtype
        if isinstance(self.rightward, nn.LSTM):
            # Its kernel is chosen before autocast rounds, and may not exist in bfloat16.
            inputs = for_product(inputs)
        # Under autocast cuDNN would use float16, whose gradients underflow without a loss scaler.
        with torch.autocast("cuda", enabled=False):
            rightward = self.rightward(inputs)[0]
            leftward = reverse(self.leftward(reverse(inputs))[0])
        ends = torch.cat([rightward[rows, last], leftward[:, 0]], -1)
        return rightward, leftward, ends.to(precision)  # a decoder's state then isn't rounded


class AdditiveAttention(nn.Module):
    """e_i = v · tanh(W_h h_i + W_s s + b), as Bahdanau et al. (2015) have it."""

    def __init__(self, states: int, query: int, hidden: int, normalized: bool = False) -> None:
        super().__init__()
        self.keys = nn.Linear(states, hidden)
        self.query = nn.Linear(query, hidden, bias=False)
        self.v = nn.Parameter(torch.randn(hidden) * hidden**-0.5)
        # Weight normalisation: v's length is a parameter of its own.
        self.length = nn.Parameter(torch.ones(())) if normalized else None

    def remember(self, states: Tensor, real: Tensor) -> dict[str, Tensor]:
        """The part of the model's memory that `forward` reads."""
        padding = torch.where(real, 0.0, IMPOSSIBLE)[:, None]  # [B, 1, S]
        keys = 2 * self.keys(states)
        # Converted once, or autocast would do it at every step.
        return {"states": states.to(keys.dtype), "keys": keys, "padding": padding}

    def forward(
        self, memory: dict[str, Tensor], query: Tensor, linear: Linear = plain
    ) -> tuple[Tensor, Tensor]:
        """For `query` [B, K, H]: the scores e [B, K, S] and the context [B, K, H]."""
        v = self.v if self.length is None else self.length * F.normalize(self.v, dim=0)
        # tanh(x) = 2 sigmoid(2x) - 1, and the softmax ignores the constant. On a CPU the sigmoid
        # is several times faster.
        hidden = torch.add(memory["keys"][:, None], linear(self.query, query)[:, :, None], alpha=2)
        scores = (hidden.sigmoid_() @ (2 * v)).float() + memory["padding"]
        return scores, scores.softmax(-1).to(memory["states"].dtype) @ memory["states"]


class GRUCell(nn.Module):
    """PyTorch's GRU on [word; context], with the word's share computed for all steps at once."""

    def __init__(self, word: int, context: int, hidden: int) -> None:
        super().__init__()
        self.word = nn.Linear(word, 3 * hidden)
        self.context = nn.Linear(context, 3 * hidden, bias=False)
        self.state = nn.Linear(hidden, 3 * hidden)

    def forward(
        self, word_share: Tensor, context: Tensor, state: Tensor, linear: Linear = plain
    ) -> Tensor:
        sizes = [2 * state.size(-1), state.size(-1)]
        input_gates, input_new = (word_share + linear(self.context, context)).split(sizes, -1)
        state_gates, state_new = linear(self.state, state).split(sizes, -1)
        reset, update = (input_gates + state_gates).sigmoid().chunk(2, -1)
        new = torch.addcmul(input_new, reset, state_new).tanh()
        return torch.addcmul(new, update, state - new)


class LSTMCell(nn.Module):
    """An LSTM on [word; context], with the word's share computed for all steps at once."""

    def __init__(self, word: int, context: int, hidden: int) -> None:
        super().__init__()
        self.word = nn.Linear(word, 4 * hidden)
        self.rest = nn.Linear(context + hidden, 4 * hidden, bias=False)

    def forward(
        self,
        word_share: Tensor,
        contexts: list[Tensor],
        state: Tensor,
        cell: Tensor,
        linear: Linear = plain,
    ) -> tuple[Tensor, Tensor]:
        gates = word_share + linear(self.rest, torch.cat([*contexts, state], -1))
        gates, new = gates.split([3 * state.size(-1), state.size(-1)], -1)
        admit, keep, emit = gates.sigmoid().chunk(3, -1)
        cell = torch.addcmul(keep * cell, admit, new.tanh())
        return emit * cell.tanh(), cell


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p and input.is_cpu):
            return super().forward(input)
        # The CPU's generator is slow, so each 64 random bits decide four values.
        bits = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        return input * (draws >= round(self.p * 2**16) - 2**15).to(input.dtype).div_(1 - self.p)


class Dense(nn.Linear):
    """A linear layer that is large enough for the choice of kernel to matter in decoding."""

    def forward(self, input: Tensor) -> Tensor:
        return dense(input, self.weight, self.bias)


class Maxout(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 2 * outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.maximum(*self.linear(inputs).chunk(2, -1))


def log_softmax(scores: Tensor) -> Tensor:
    """In float32, whatever the precision of the scores."""
    return F.log_softmax(scores, -1, dtype=torch.float32)


def smoothed(of_gold: Tensor, log_p: Tensor, share: float) -> Tensor:
    """Label smoothing: `share` of the gold tokens' weight [N] goes to all of `log_p` [N, V]."""
    return torch.lerp(of_gold, log_p.mean(-1), share) if share else of_gold


def previous_tokens(target: Tensor) -> Tensor:
    """The decoder's input under teacher forcing: the start token, then the target."""
    return F.pad(target[:, :-1], (1, 0))
