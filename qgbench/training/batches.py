"""Batches of similar length, in an order that depends only on the seed."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from qgbench.models.base import Example, Tensors, collate

# Rows are sorted within pools of this many batches: little padding, yet new company each epoch.
_POOL_BATCHES = 128
_SOURCE_BAND = 6


class PaddedTable:
    """Every example on the device, so that a batch is only its row numbers and its widths.

    Widths are rounded up, which leaves a few dozen shapes in all.
    """

    def __init__(self, examples: Sequence[Example], device: torch.device) -> None:
        lengths = {name: np.array([len(e[name]) for e in examples]) for name in examples[0]}
        self._widths = {}
        for name, length in lengths.items():
            if np.array_equal(length, lengths["source"]):
                self._widths[name] = _rounded_up(length, 8)
            elif np.array_equal(length, lengths["target"]):
                self._widths[name] = _rounded_up(length, 4)
            else:  # it varies on its own, so each of its widths multiplies the shapes
                self._widths[name] = 2 ** np.ceil(np.log2(length.clip(16))).astype(int)
        self._columns = {
            name: F.pad(column, (0, int(self._widths[name].max()) - column.size(1)))
            for name, column in collate(examples, device).items()
        }

    def widths(self, indices: list[int]) -> tuple[int, ...]:
        return tuple(int(width[indices].max()) for width in self._widths.values())

    def batch(self, rows: torch.Tensor, widths: Sequence[int]) -> Tensors:
        sized = zip(self._columns.items(), widths, strict=True)
        return {name: column[:, :width].index_select(0, rows) for (name, column), width in sized}


def _rounded_up(lengths: NDArray[np.int64], multiple: int) -> NDArray[np.int64]:
    return (lengths + multiple - 1) // multiple * multiple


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
        shuffled = random.permutation(len(examples))
        pool = size * _POOL_BATCHES
        pools = np.split(shuffled, range(pool, len(shuffled), pool))
        order = np.concatenate([part[np.lexsort((snake[part], band[part]))] for part in pools])
        batches = np.split(order, range(size, len(order), size))
        return [batches[index].tolist() for index in random.permutation(len(batches))]

    return islice((batch for number in count() for batch in epoch(number)), skip, None)
