"""ROUGE-L as coco-caption computes it: the mean F-measure, with beta 1.2 and no stemming."""

from collections.abc import Sequence

from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts
from qgbench.text.lcs import Subsequences

BETA = 1.2


def f_measure(prediction: str, references: Sequence[str]) -> float:
    """Combine the best precision and the best recall, which two references may supply."""
    predicted = prediction.split()
    measure = Subsequences(predicted)
    precision = recall = 0.0
    for reference in map(str.split, references):
        if common := measure.longest(reference):
            precision = max(precision, common / len(predicted))
            recall = max(recall, common / len(reference))
    if not recall:
        return 0.0
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


class RougeL(Metric):
    """The longest subsequence of words that a prediction shares with a reference."""

    outputs = {"rouge_l": Output("ROUGE-L")}

    def count(self, segments: Sequence[Segment]) -> Array:
        return mean_counts([f_measure(s.prediction, s.references) for s in segments])
