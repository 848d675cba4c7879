"""Intervals and paired tests, from resampling whole articles and from the spread between seeds.

Questions about one article rise and fall together, so single rows aren't independent draws. The
resampling is a jackknife, which leaves out one article at a time. With a few dozen articles of
unequal size, a t interval on its variance covers 95%, where the bootstrap's percentiles fall short.
"""

from collections.abc import Hashable, Sequence
from statistics import fmean, stdev, variance
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qgbench.metrics.metric import Array
from qgbench.scoring.gold import Gold
from qgbench.store.resamples import Unit

LEVEL = 0.05
# More units than this are dealt by lot into this many blocks, and a whole block is left out.
MAX_BLOCKS = 250
_SEED = 12345


class Blocks(NamedTuple):
    """The parts of a split that are left out in turn."""

    unit: Unit
    units: int
    numbers: NDArray[np.int64]  # the block of each row

    @classmethod
    def of(cls, gold: Gold, rows: Sequence[int]) -> "Blocks":
        """Divide these rows. All systems get the same blocks, which is what pairs them."""
        unit, keys = _units(gold, rows)
        places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
        # RandomState's stream is one that NumPy keeps frozen.
        blocks = np.random.RandomState(_SEED).permutation(len(places)) % MAX_BLOCKS
        return cls(unit, len(places), blocks[[places[key] for key in keys]])

    def sums_without_each(self, counts: Array) -> Array:
        """Sum counts of shape [rows, numbers] without each block, to [blocks, numbers]."""
        sums = np.zeros((min(self.units, MAX_BLOCKS), counts.shape[1]))
        np.add.at(sums, self.numbers, counts)
        if len(sums) == 1:
            return sums
        # Subtracting from the total instead would leave rounding errors where zeros belong.
        without = np.zeros_like(sums)
        without[1:] += sums.cumsum(0)[:-1]
        without[:-1] += sums[::-1].cumsum(0)[::-1][1:]
        return without


def _units(gold: Gold, rows: Sequence[int]) -> tuple[Unit, Sequence[Hashable]]:
    """Choose the largest unit of which there are at least two, and give each row's."""
    texts = gold.paragraphs or gold.passages
    if gold.titles and len({gold.titles[row] for row in rows} - {""}) > 1:
        return "article", [gold.titles[row] or (texts[row] if texts else row) for row in rows]
    smaller: dict[Unit, list[str] | None] = {"paragraph": gold.paragraphs, "passage": gold.passages}
    for unit, column in smaller.items():
        keys = [column[row] or row for row in rows] if column else []
        if len(set(keys)) > 1:
            return unit, keys
    return "row", rows


class Estimate(NamedTuple):
    """One score of a system. This is the one place where seeds are averaged."""

    values: Sequence[float]  # of each seed
    shifts: Sequence[Sequence[float]] = ()  # for each seed: its change without each block

    @property
    def mean(self) -> float:
        return fmean(self.values)

    @property
    def std(self) -> float | None:
        """The sample standard deviation between seeds, if there are several."""
        return stdev(self.values) if len(self.values) > 1 else None

    def interval(self, limits: tuple[float, float]) -> list[float]:
        """Give a 95% interval for the mean, which stays within the score's own limits."""
        from scipy.special import stdtrit

        error, freedom = _standard_error(np.mean(self.shifts, 0), [self.values])
        reach = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
        return [float(max(limits[0], self.mean - reach)), float(min(limits[1], self.mean + reach))]

    def p_value(self, other: "Estimate") -> float:
        """Test the difference from another system on the same blocks: a two-sided t-test."""
        from scipy.special import stdtr

        gap = abs(self.mean - other.mean)
        shifts = np.mean(self.shifts, 0) - np.mean(other.shifts, 0)
        if gap < 1e-9 or len(shifts) == 1:
            return 1.0
        error, freedom = _standard_error(shifts, [self.values, other.values])
        p = 2 * float(stdtr(freedom, -gap / error)) if error else 0.0
        # However steady a gap is, all the blocks would favour one side this often by chance.
        return max(p, 0.5 ** (len(shifts) - 1))


def _standard_error(shifts: Array, systems: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Add the variances from blocks and from seeds, with Satterthwaite's degrees of freedom."""
    parts = [_jackknife_variance(shifts)]
    for seeds in systems:
        if len(seeds) > 1:
            parts.append((variance(seeds) / len(seeds), len(seeds) - 1))
    total = sum(part for part, _ in parts)
    if not total:
        return 0.0, 1.0
    freedom = 1 / sum((part / total) ** 2 / degrees for part, degrees in parts if part)
    return total**0.5, freedom


def _jackknife_variance(shifts: Array) -> tuple[float, float]:
    """Give the variance from blocks, and its degrees of freedom.

    Where a few large articles make up most of it, it is less certain than their number suggests.
    """
    blocks = len(shifts)
    squares = np.square(shifts)
    total = float(squares.sum())
    unevenness = blocks * float(squares.var())
    freedom = min(blocks - 1, 2 * total**2 / unevenness) if unevenness else blocks - 1
    return (blocks - 1) / blocks * total, freedom
