"""ROUGE-L as coco-caption computes it: the mean F-measure, with beta 1.2 and no stemming."""

from collections.abc import Sequence

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment
from qgbench.text.lcs import Subsequences

BETA = 1.2


def f_measure(prediction: str, references: Sequence[str]) -> float:
    """From the best precision and the best recall, which may come from different references."""
    predicted = prediction.split()
    measure = Subsequences(predicted)
    precision = recall = 0.0
    for reference in map(str.split, references):
        if common := measure.longest(reference):
            precision = max(precision, common / len(predicted))
            recall = max(recall, common / len(reference))
    return recall and (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


class RougeL(Metric):
    outputs = {"rouge_l": Output("ROUGE-L")}

    def count(self, segments: Sequence[Segment]) -> Array:
        return np.array([(f_measure(s.prediction, s.references), 1) for s in segments])
