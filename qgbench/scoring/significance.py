"""Bootstrap intervals and paired tests, by resampling groups with a fixed seed."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from qgbench.metrics.metric import Array

RESAMPLES = 1000
SEED = 12345


def resampled_sums(counts: Sequence[Array]) -> list[Array]:
    """Systems with as many groups get the same resamples, which is what pairs them."""
    random, size = np.random.RandomState(SEED), len(counts[0])  # a stream that NumPy keeps frozen
    draws = (random.randint(size, size=size, dtype=np.int64) for _ in range(RESAMPLES))
    times, every = (
        (np.bincount(draw, minlength=size).astype(float) for draw in draws),
        np.hstack(counts),
    )
    # einsum's order of summation, unlike a BLAS's, doesn't depend on the number of threads.
    sums = np.array([np.einsum("i,ij->j", weights, every) for weights in times])
    return np.split(sums, np.cumsum([each.shape[1] for each in counts[:-1]], dtype=int), 1)


def interval(samples: Array) -> list[float]:
    return [float(bound) for bound in np.percentile(samples, [2.5, 97.5])]


def p_value(observed: float, differences: Array) -> float:
    """Two-sided: how often resampled differences, centred on zero, are as large as the real one."""
    extreme = np.abs(differences - differences.mean()) >= abs(observed)
    return float((1 + extreme.sum()) / (1 + len(differences)))


class Spread(NamedTuple):
    deviation: float  # the sample standard deviation between seeds
    seeds: int


def welch_interval(mean: float, samples: Array, spread: Spread) -> list[float]:
    """Of a mean over seeds, whose `samples` come from resampling rows."""
    from scipy.special import stdtrit

    error, freedom = _error(samples, [spread])
    reach = float(stdtrit(freedom, 0.975)) * error
    return [mean - reach, mean + reach]


def welch_p_value(observed: float, differences: Array, spreads: Sequence[Spread]) -> float:
    """Two-sided. Resampling a handful of seeds would understate their spread, so it is a t-test."""
    from scipy.special import stdtr

    error, freedom = _error(differences, spreads)
    return float(2 * stdtr(freedom, -abs(observed) / error)) if error else float(not observed)


def _error(samples: Array, spreads: Sequence[Spread]) -> tuple[float, float]:
    """The standard error from rows and from seeds, and Satterthwaite's degrees of freedom."""
    parts = [(float(samples.var(ddof=1)), RESAMPLES - 1)]
    parts += [
        (each.deviation**2 / each.seeds, each.seeds - 1) for each in spreads if each.seeds > 1
    ]
    variance = sum(part for part, _ in parts)
    return variance**0.5, 1 / sum((v / variance) ** 2 / n for v, n in parts) if variance else 1


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. Ties are left out."""
    total = wins + losses
    ways = accumulate(range(min(wins, losses)), lambda n, k: n * (total - k) // (k + 1), initial=1)
    return min(1.0, 2 * sum(ways) / (1 << total))
