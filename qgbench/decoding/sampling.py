"""Sampling with a temperature and a nucleus (Holtzman et al. 2020)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from qgbench.decoding.search import Hypothesis, constrain
from qgbench.models.base import PAD, Example, Searchable, Tensors, closing_up, of_rows


def draws_for(examples: Sequence[Example], seed: int, samples: int, max_length: int) -> Tensor:
    """Draw uniform numbers [B, K, T]. A row's don't depend on its batch, so a run can resume."""
    streams = (np.random.default_rng([seed, *example["source"]]) for example in examples)
    return torch.from_numpy(np.stack([each.random((samples, max_length)) for each in streams]))


@torch.inference_mode()
def sample(
    model: Searchable,
    batch: Tensors,
    draws: Tensor,
    *,
    temperature: float,
    top_p: float,
    end: int,
    banned: Sequence[int],
    no_repeat: int = 0,
) -> list[list[Hypothesis]]:
    """Give each row's samples in the order drawn, with the model's own log-probabilities."""
    memory, state = model.start(batch)
    size, samples, max_length = draws.shape
    device = batch["source"].device
    draws = draws.to(device, torch.float32 if device.type == "mps" else torch.float64)  # its finest
    rows = torch.arange(size, device=device)  # those still being sampled
    never = torch.tensor(banned, dtype=torch.long, device=device)
    history = torch.full((size, samples, max_length + 1), PAD, device=device)
    scores = torch.zeros(size, samples, device=device)
    live = torch.ones(size, samples, dtype=torch.bool, device=device)
    for length in range(1, max_length + 1):
        distinct = 1 if length == 1 else samples  # a row's samples share their first step
        so_far = history[rows, :distinct, :length]
        log_p, state = model.step(memory, state, so_far[..., -1])
        constrain(log_p, so_far[..., 1:], max_length, end, never, no_repeat)
        log_p = log_p.expand(-1, samples, -1)
        tokens = _drawn(log_p / temperature, top_p, draws[rows, :, length - 1])
        scores[rows] += log_p.gather(-1, tokens[..., None])[..., 0].where(live[rows], 0)
        history[rows, :, length] = tokens
        live[rows] &= tokens != end
        kept = closing_up(live[rows].any(1))
        if not len(kept):
            break
        if len(kept) < len(rows):
            rows = rows[kept]
            memory = of_rows(memory, kept)
            state = of_rows(state, kept)
        state = {name: each.expand(-1, samples, *each.shape[2:]) for name, each in state.items()}
    return [
        [Hypothesis(ids[: ids.index(end)], score) for ids, score in zip(*row, strict=True)]
        for row in zip(history[..., 1:].tolist(), scores.tolist(), strict=True)
    ]


def _drawn(logits: Tensor, top_p: float, draws: Tensor) -> Tensor:
    """Choose tokens from among the fewest likeliest ones that make up `top_p`."""
    shares, tokens = logits.softmax(-1).sort(descending=True, stable=True)
    shares = shares.to(draws.dtype)
    totals = shares.where(shares.cumsum(-1) - shares < top_p, 0).cumsum(-1)
    places = torch.searchsorted(totals, draws[..., None] * totals[..., -1:])
    return tokens.gather(-1, places)[..., 0]
