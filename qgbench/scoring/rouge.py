"""ROUGE-L as coco-caption computes it: the mean F-measure, with beta 1.2 and no stemming."""

from collections.abc import Sequence

import numpy as np

from qgbench.scoring.metric import Array, Metric, Segment, ratio
from qgbench.text.lcs import Subsequences

BETA = 1.2


def f_measure(segment: Segment) -> float:
    """From the best precision and the best recall, which may come from different references."""
    predicted = segment.prediction.split()
    measure = Subsequences(predicted)
    precision = recall = 0.0
    for reference in map(str.split, segment.references):
        if common := measure.longest(reference):
            precision = max(precision, common / len(predicted))
            recall = max(recall, common / len(reference))
    return recall and (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def _count(segments: Sequence[Segment]) -> Array:
    return np.array([(f_measure(segment), 1) for segment in segments])


ROUGE_L = Metric(_count, lambda sums: {"rouge_l": 100 * ratio(sums[..., 0], sums[..., 1])})
