"""A metric is counts per segment, then a formula on their sums.

Protocols, intervals, paired tests and breakdowns only choose which counts to add up.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Segment(NamedTuple):
    prediction: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class Metric:
    count: Callable[[Sequence[Segment]], Array]  # [segments, counts]
    formula: Callable[[Array], dict[str, Array]]  # sums [..., counts] to named scores [...]
    natural: bool = False  # it takes the text as written, not tokenised


def ratio(numerator: Array, denominator: Array) -> Array:
    """Zero where the denominator is."""
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)
