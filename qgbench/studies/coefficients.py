"""Pearson's r, Spearman's rho and Kendall's tau-b, for many resamples at once.

Shapes: R resamples, N questions and S systems. `weights` [R, N] say how often each question was
drawn. SciPy, which the tests compare with, would sort every resample anew.
"""

import numpy as np
from numpy.typing import NDArray

from qgbench.metrics.metric import Array

NAMES = ("pearson", "spearman", "kendall")


def of_questions(x: Array, y: Array, weights: Array) -> Array:
    """[3, R], with NaN where a side is constant. It is fastest where `y` has few values."""
    (ranks_x, untied_x), (ranks_y, untied_y) = _ranks(x, weights), _ranks(y, weights)
    with np.errstate(all="ignore"):
        kendall = _concordance(x, y, weights) / np.sqrt(untied_x * untied_y)
        found = [_pearson(x, y, weights), _pearson(ranks_x, ranks_y, weights), kendall]
    return np.where(untied_x * untied_y > 0, found, np.nan)


def of_systems(x: Array, y: Array) -> Array:
    """[3, R], from the systems' means [R, S]. Those that only rounding parts are tied."""
    a, b = (np.sign(np.round(m[:, :, None] - m[:, None], 10)) for m in (x, y))
    ones, untied = np.ones_like(x), (a * a).sum((1, 2)) * (b * b).sum((1, 2))
    with np.errstate(all="ignore"):
        kendall = (a * b).sum((1, 2)) / np.sqrt(untied)
        found = [_pearson(x, y, ones), _pearson(a.sum(2), b.sum(2), ones), kendall]
    return np.where(untied > 0, found, np.nan)


def _pearson(x: Array, y: Array, weights: Array) -> Array:
    def total(a: Array, b: Array) -> Array:
        return np.einsum("rn,rn,rn->r", weights, a, b)  # type: ignore[no-any-return]

    x, y = (v - (weights * v).sum(1, keepdims=True) / weights.sum(1, keepdims=True) for v in (x, y))
    return np.clip(total(x, y) / np.sqrt(total(x, x)) / np.sqrt(total(y, y)), -1, 1)


def _ranks(values: Array, weights: Array) -> tuple[Array, Array]:
    """Mean ranks [R, N], and the number of pairs that aren't tied [R]."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    totals = _running(weights, np.argsort(level))[:, [0, *sizes.cumsum()]]
    tied = (np.diff(totals) ** 2).sum(1)
    return ((totals[:, :-1] + totals[:, 1:]) / 2)[:, level], (totals[:, -1] ** 2 - tied) / 2


def _concordance(x: Array, y: Array, weights: Array) -> Array:
    """Concordant less discordant pairs. Each is counted at the highest bit where its y's differ."""
    x_level, y_level = (np.unique(v, return_inverse=True)[1] for v in (x, y))
    total, size = np.zeros(len(weights)), len(x)
    for bit in range(int(y_level.max()).bit_length()):
        group = (y_level >> (bit + 1)) * size
        keys, high = group + x_level, (y_level >> bit) % 2 == 1
        low = np.flatnonzero(~high)[np.argsort(keys[~high])]
        # For each high one: where its group's low ones start, reach its x, pass it, and end.
        edges = (group[high], keys[high], keys[high] + 1, group[high] + size)
        running = _running(weights, low)
        start, reach, past, end = (running[:, np.searchsorted(keys[low], e)] for e in edges)
        total += (weights[:, high] * (reach - start - end + past)).sum(1)
    return total


def _running(weights: Array, order: NDArray[np.intp]) -> Array:
    """Sums of the first 0, 1, 2, … in that order."""
    return np.pad(weights[:, order].cumsum(1), ((0, 0), (1, 0)))
