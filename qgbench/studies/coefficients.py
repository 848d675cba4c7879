"""Pearson's r, Spearman's rho and Kendall's tau-b, for many resamples at once.

Shapes: R resamples, N questions and S systems. `weights` [R, N] say how often each question is in
each resample. SciPy, which the tests compare with, would sort every resample anew.
"""

import numpy as np
from numpy.typing import NDArray

from qgbench.metrics.metric import Array

NAMES = ("pearson", "spearman", "kendall")
_WEIGHTS_AT_ONCE = 1 << 17  # so that they stay in the processor's cache

Indices = NDArray[np.intp]


def of_questions(x: Array, y: Array, block_weights: Array, blocks: Indices) -> Array:
    """Give the coefficients [3, R], with NaN where a side is constant.

    A question has the weight of its block. It is fastest where `y` has few distinct values.
    """
    x_levels = _Levels(x)
    y_levels = _Levels(y)
    bits = range((y_levels.count - 1).bit_length())
    pairs = [_Pairs(x_levels.level, y_levels.level, bit) for bit in bits]
    step = max(1, _WEIGHTS_AT_ONCE // len(x))
    parts = []
    for first in range(0, len(block_weights), step):
        weights = block_weights[first : first + step].take(blocks, 1)  # [R, N]
        x_ranks, x_untied = x_levels.ranks(weights)
        y_ranks, y_untied = y_levels.ranks(weights)
        untied = x_untied * y_untied
        concordance = sum(each.concordance(weights) for each in pairs)
        with np.errstate(all="ignore"):
            kendall = concordance / np.sqrt(untied)
            found = [_pearson(x, y, weights), _pearson(x_ranks, y_ranks, weights), kendall]
        parts.append(np.where(untied > 0, found, np.nan))
    return np.hstack(parts)


def of_systems(x: Array, y: Array) -> Array:
    """Give the coefficients [3, R] of the systems' means [R, S]."""
    x_signs = _signs(x)  # [R, S, S]
    y_signs = _signs(y)
    untied = (x_signs**2).sum((1, 2)) * (y_signs**2).sum((1, 2))
    ones = np.ones_like(x)
    with np.errstate(all="ignore"):
        kendall = (x_signs * y_signs).sum((1, 2)) / np.sqrt(untied)
        spearman = _pearson(x_signs.sum(2), y_signs.sum(2), ones)  # a sum of signs is a rank
        found = [_pearson(x, y, ones), spearman, kendall]
    return np.where(untied > 0, found, np.nan)


def _signs(means: Array) -> Array:
    """Compare each system with each other one. Those that only rounding parts are tied."""
    return np.sign(np.round(means[:, :, None] - means[:, None], 10))


def _pearson(x: Array, y: Array, weights: Array) -> Array:
    def centred(values: Array) -> Array:
        mean: Array = (weights * values).sum(1, keepdims=True) / weights.sum(1, keepdims=True)
        return values - mean

    def total(one: Array, other: Array) -> Array:
        products: Array = np.einsum("rn,rn,rn->r", weights, one, other)
        return products

    x = centred(x)
    y = centred(y)
    return np.clip(total(x, y) / np.sqrt(total(x, x)) / np.sqrt(total(y, y)), -1, 1)


class _Levels:
    """One side's distinct values, numbered from the lowest."""

    def __init__(self, values: Array) -> None:
        _, self.level, sizes = np.unique(values, return_inverse=True, return_counts=True)
        self.count = len(sizes)
        self._order = np.argsort(self.level)
        self._edges = np.concatenate([[0], sizes.cumsum()])

    def ranks(self, weights: Array) -> tuple[Array, Array]:
        """Give the mean ranks [R, N], and the number of pairs that aren't tied [R]."""
        below = _running_sums(weights, self._order).take(self._edges, 1)  # [R, levels + 1]
        middles = (below[:, :-1] + below[:, 1:]) / 2
        tied = (np.diff(below) ** 2).sum(1)
        return middles.take(self.level, 1), (below[:, -1] ** 2 - tied) / 2


class _Pairs:
    """The pairs of questions whose levels of y first differ at one bit, counting from the top.

    Each pair has a high question, where that bit is set, and a low one from the same group: the
    questions whose higher bits agree. The low ones are sorted by their group, then by x.
    """

    def __init__(self, x_level: Indices, y_level: Indices, bit: int) -> None:
        size = len(x_level)
        group = (y_level >> (bit + 1)) * size
        keys = group + x_level
        is_high = (y_level >> bit) % 2 == 1
        self._high = np.flatnonzero(is_high)
        self._low = np.flatnonzero(~is_high)[np.argsort(keys[~is_high])]
        # For each high one: where its group's low ones start, reach its x, pass it, and end.
        edges = [group[is_high], keys[is_high], keys[is_high] + 1, group[is_high] + size]
        self._edges = [np.searchsorted(keys[self._low], edge) for edge in edges]

    def concordance(self, weights: Array) -> Array:
        """Count the concordant pairs less the discordant ones [R]."""
        running = _running_sums(weights, self._low)
        start, reach, past, end = (running.take(edge, 1) for edge in self._edges)
        lower_less_higher = (reach - start) - (end - past)
        total: Array = (weights.take(self._high, 1) * lower_less_higher).sum(1)
        return total


def _running_sums(weights: Array, order: Indices) -> Array:
    """Sum the weights of the first 0, 1, 2, … questions in that order."""
    sums = np.zeros((len(weights), len(order) + 1))
    np.cumsum(weights.take(order, 1), 1, out=sums[:, 1:])
    return sums
