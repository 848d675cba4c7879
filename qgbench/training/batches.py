"""Batches of similar length, in an order that depends only on the seed."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
import torch

from qgbench.models.base import Example, Tensors

# Rows are sorted within pools of this many batches: little padding, yet new company each epoch.
_POOL_BATCHES = 128
_SOURCE_BAND = 6


def collate(examples: Sequence[Example], device: torch.device) -> Tensors:
    batch = {}
    for name in examples[0]:
        padded = np.zeros((len(examples), max(len(e[name]) for e in examples)), np.int64)
        for row, example in zip(padded, examples, strict=True):
            row[: len(example[name])] = example[name]
        batch[name] = torch.from_numpy(padded).to(device, non_blocking=True)
    return batch


def training_order(
    examples: Sequence[Example], size: int, seed: int, skip: int = 0
) -> Iterator[list[int]]:
    """Endless batches of indices, after the first `skip`. An epoch holds each row once."""
    source = np.array([len(example["source"]) for example in examples])
    target = np.array([len(example["target"]) for example in examples])
    band = source // _SOURCE_BAND
    # Up one band's target lengths and down the next's, so a batch across two is still even.
    snake = np.where(band % 2, -target, target)

    def epoch(number: int) -> list[list[int]]:
        random = np.random.default_rng([seed, number])
        shuffled, pool = random.permutation(len(examples)), size * _POOL_BATCHES
        pools = np.split(shuffled, range(pool, len(shuffled), pool))
        order = np.concatenate([part[np.lexsort((snake[part], band[part]))] for part in pools])
        batches = np.split(order, range(size, len(order), size))
        return [batches[index].tolist() for index in random.permutation(len(batches))]

    return islice((batch for number in count() for batch in epoch(number)), skip, None)


def decoding_order(examples: Sequence[Example], size: int) -> list[list[int]]:
    """Longest first, so that a batch too large for memory fails at once."""
    order = sorted(range(len(examples)), key=lambda index: -len(examples[index]["source"]))
    return [order[start : start + size] for start in range(0, len(order), size)]
