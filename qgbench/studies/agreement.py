"""One score's agreement with one rating, with 95% intervals.

A passage's questions aren't independent, so they are left out or drawn together. Many passages are
first dealt into blocks, which makes the work grow with the questions alone.
"""

import math
from typing import Any

import numpy as np

from qgbench.metrics.metric import Array
from qgbench.studies.coefficients import NAMES, Indices, of_questions, of_systems

SYSTEMS = range(3, 101)  # how many there must be, to correlate their means
_JACKKNIFE_BLOCKS = 100
_BOOTSTRAP_BLOCKS = 500
_RESAMPLES = 1000
_SEED = 12345

# pearson, spearman and kendall, each None where a side is constant; their intervals; and n.
Figures = dict[str, Any]


def over_questions(x: Array, y: Array, passages: Indices) -> Figures:
    """Correlate the questions. The intervals are a jackknife's, on Fisher's scale."""
    if len(x) < 3:
        return _unknown(len(x))
    blocks, count = _blocks(passages, _JACKKNIFE_BLOCKS)
    all_then_without_each = np.vstack([np.ones(count), 1 - np.eye(count)])
    found = of_questions(x, y, all_then_without_each, blocks)
    intervals = [_jackknife_interval(each[0], each[1:]) for each in found]
    return _figures(found[:, 0], intervals, len(x))


def over_systems(x: Array, y: Array, passages: Indices, members: Array) -> Figures:
    """Correlate the systems' means. `members` [questions, systems] says who wrote each question.

    Ranks among a few systems move in jumps, which a jackknife misses, so this is a bootstrap.
    """
    members = members[:, members.any(0)]
    systems = members.shape[1]
    if systems not in SYSTEMS:
        return _unknown(systems)
    blocks, count = _blocks(passages, _BOOTSTRAP_BLOCKS)
    draws = np.random.RandomState(_SEED).randint(count, size=(_RESAMPLES, count), dtype=np.int64)
    weights = np.vstack([np.ones(count), *(np.bincount(draw, minlength=count) for draw in draws)])

    def totals(values: Array | float) -> Array:
        by_block = [np.bincount(blocks, values * wrote, count) for wrote in members.T]
        sums: Array = weights @ np.transpose(by_block)  # [1 + resamples, systems]
        return sums

    sizes = totals(1)
    with np.errstate(all="ignore"):  # a resample may miss a system
        found = of_systems(totals(x) / sizes, totals(y) / sizes)
    return _figures(found[:, 0], [_percentile_interval(each[1:]) for each in found], systems)


def _blocks(passages: Indices, most: int) -> tuple[Indices, int]:
    """Deal the passages into blocks. Give each question's block, and the number of blocks."""
    distinct, passage = np.unique(passages, return_inverse=True)
    count = min(most, len(distinct))
    shuffled = np.random.RandomState(_SEED).permutation(
        len(distinct)
    )  # a stream NumPy keeps frozen
    return shuffled[passage] % count, count


def _jackknife_interval(whole: float, without_each: Array) -> list[float] | None:
    from scipy.special import stdtrit

    count = len(without_each)
    if count < 2 or np.isnan(without_each).any():
        return None
    nearly_one = 1 - 1e-12
    centre, *others = np.arctanh(np.clip([whole, *without_each], -nearly_one, nearly_one))
    reach = stdtrit(count - 1, 0.975) * math.sqrt((count - 1) * np.var(others))
    return [
        min(float(whole), math.tanh(centre - reach)),
        max(float(whole), math.tanh(centre + reach)),
    ]


def _percentile_interval(resampled: Array) -> list[float] | None:
    known = resampled[~np.isnan(resampled)]
    return [float(bound) for bound in np.percentile(known, [2.5, 97.5])] if len(known) else None


def _figures(coefficients: Array, intervals: list[list[float] | None], size: int) -> Figures:
    figures = _unknown(size)
    for name, coefficient, interval in zip(NAMES, coefficients, intervals, strict=True):
        if not np.isnan(coefficient):
            figures[name] = float(coefficient)
            if interval:
                figures["intervals"][name] = interval
    return figures


def _unknown(size: int) -> Figures:
    return {**dict.fromkeys(NAMES), "intervals": {}, "n": size}
