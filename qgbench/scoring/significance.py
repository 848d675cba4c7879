"""Bootstrap intervals and paired tests, by resampling groups with a fixed seed."""

from collections.abc import Sequence
from itertools import accumulate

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


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. Ties are left out."""
    total = wins + losses
    ways = accumulate(range(min(wins, losses)), lambda n, k: n * (total - k) // (k + 1), initial=1)
    return min(1.0, 2 * sum(ways) / (1 << total))
