"""Bootstrap intervals and paired tests, by resampling groups with a fixed seed."""

from itertools import accumulate

import numpy as np

from qgbench.scoring.metric import Array, Metric

RESAMPLES = 1000
SEED = 12345


def resampled_scores(metric: Metric, counts: Array) -> dict[str, Array]:
    """Systems with as many groups get the same resamples, which is what pairs them."""
    random, size = np.random.RandomState(SEED), len(counts)  # a stream that NumPy keeps frozen
    draws = (random.randint(size, size=size, dtype=np.int64) for _ in range(RESAMPLES))
    times = (np.bincount(draw, minlength=size).astype(float) for draw in draws)
    # einsum's order of summation, unlike a BLAS's, doesn't depend on the number of threads.
    return metric.formula(np.array([np.einsum("i,ij->j", weights, counts) for weights in times]))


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
