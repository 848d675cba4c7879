"""The one batched beam search."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from qgbench.models.base import PAD, Searchable, Tensors, closing_up, of_rows

# Looking at which rows are done makes a GPU wait for the host, so it does so seldom.
_CPU_CHECKS_EVERY = 1
_GPU_CHECKS_EVERY = 8
_BLOCK = 128
_RULED_OUT = -1e8  # a model gives less than this to the ids that it never writes


class Hypothesis(NamedTuple):
    ids: list[int]  # without the end token
    log_probability: float

    def score(self, length_penalty: float) -> float:
        return self.log_probability / _penalty(len(self.ids) + 1, length_penalty)


def _penalty(length: int, strength: float) -> float:
    """Compute GNMT's length penalty (Wu et al. 2016)."""
    return float(((5 + length) / 6) ** strength)


@torch.inference_mode()
def beam_search(
    model: Searchable,
    batch: Tensors,
    *,
    beam: int,
    max_length: int,
    length_penalty: float,
    end: int,
    banned: Sequence[int],
    no_repeat: int = 0,
    wanted: int = 1,
) -> list[list[Hypothesis]]:
    """Find each row's hypotheses, of at least one token and at most `max_length` with the end.

    A row stops once no live hypothesis can get among its `wanted` best finished ones. The penalty
    affects only that moment, so the result also holds the best for every smaller penalty.
    With `no_repeat` n, no n-gram occurs twice in a hypothesis.
    """
    memory, state = model.start(batch)
    size = len(batch["source"])
    device = batch["source"].device
    check_every = _CPU_CHECKS_EVERY if device.type == "cpu" else _GPU_CHECKS_EVERY
    never = torch.tensor(banned, dtype=torch.long, device=device)
    rows = torch.arange(size, device=device)  # those still being searched
    history = torch.full((size, 1, 1), PAD, device=device)  # [B, K, 1 + steps]
    scores = torch.zeros(size, 1, device=device)  # [B, K]
    best = torch.full((size, wanted), -torch.inf, device=device)
    finished: list[tuple[Tensor, Tensor, Tensor]] = []

    for length in range(1, max_length + 1):
        log_p, state = model.step(memory, state, history[..., -1])  # [B, K, V]
        constrain(log_p, history[..., 1:], max_length, end, never, no_repeat)

        scores, chosen = _top(log_p.add_(scores[..., None]).flatten(1), beam)
        scores = scores.masked_fill(scores < _RULED_OUT, -torch.inf)  # they can't fill the beam
        parents = chosen // log_p.size(-1)  # [B, K]
        tokens = chosen % log_p.size(-1)  # [B, K]
        in_state = torch.arange(len(rows), device=device)[:, None]  # each row's place there
        history = torch.cat([history[in_state, parents], tokens[..., None]], -1)

        ended = scores.masked_fill(tokens != end, -torch.inf)
        finished.append((rows, history, ended))
        scores = scores.masked_fill(tokens == end, -torch.inf)
        best = torch.cat([best, ended / _penalty(length, length_penalty)], 1).topk(wanted).values
        # Log-probabilities only fall, so this bounds what a live hypothesis can come to.
        hopeful = scores.amax(1) / _penalty(max_length, length_penalty) > best[:, -1]
        scores = scores.masked_fill(~hopeful[:, None], -torch.inf)

        if length % check_every == 0:
            kept = closing_up(hopeful)
            if not len(kept):
                break
            if len(kept) < len(rows):
                rows, history, scores, best, parents, in_state = (
                    tensor[kept] for tensor in (rows, history, scores, best, parents, in_state)
                )
                memory = of_rows(memory, kept)
                if beam == 1:
                    state = of_rows(state, kept)
        if beam > 1:  # else every state is where it was
            state = {name: tensor[in_state, parents] for name, tensor in state.items()}
    return _collect(finished, size)


def constrain(
    log_p: Tensor, history: Tensor, max_length: int, end: int, never: Tensor, no_repeat: int
) -> None:
    """Rule out, in `log_p` itself, what may not follow the tokens so far."""
    length = history.size(-1) + 1
    log_p.index_fill_(-1, never, -torch.inf)
    if no_repeat and length > no_repeat:
        _forbid_repeats(log_p, history, no_repeat)
    if length == 1:
        log_p[..., end] = -torch.inf
    if length == max_length:
        log_p[..., :end] = log_p[..., end + 1 :] = -torch.inf


def _top(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Do what `topk` does along rows, several times faster.

    The k largest values lie in the k blocks with the largest maxima, and maxima are cheap.
    """
    rows, width = values.shape
    blocks = width // _BLOCK
    if blocks < 4 * k:
        return values.topk(min(k, width))
    maxima = values[:, : blocks * _BLOCK].unflatten(1, (blocks, _BLOCK)).amax(-1)
    within = torch.arange(_BLOCK, device=values.device)
    places = (maxima.topk(k).indices[..., None] * _BLOCK + within).flatten(1)
    rest = torch.arange(blocks * _BLOCK, width, device=values.device).expand(rows, -1)
    places = torch.cat([places, rest], 1)
    largest, chosen = values.gather(1, places).topk(k)
    return largest, places.gather(1, chosen)


def _forbid_repeats(log_p: Tensor, history: Tensor, n: int) -> None:
    grams = history.unfold(-1, n, 1)  # [B, K, count, n]
    pending = history[..., None, history.size(-1) - n + 1 :]  # the last n - 1 tokens
    repeats = (grams[..., :-1] == pending).all(-1)
    log_p.scatter_add_(-1, grams[..., -1], torch.where(repeats, -torch.inf, 0.0))


def _collect(finished: list[tuple[Tensor, Tensor, Tensor]], size: int) -> list[list[Hypothesis]]:
    hypotheses: list[list[Hypothesis]] = [[] for _ in range(size)]
    for rows, history, scores in finished:
        found = scores.isfinite().nonzero(as_tuple=True)
        owners = rows[found[0]].tolist()
        tokens = history[found][:, 1:-1].tolist()
        for row, ids, score in zip(owners, tokens, scores[found].tolist(), strict=True):
            hypotheses[row].append(Hypothesis(ids, score))
    return hypotheses
