"""chrF (Popović 2015), with sacreBLEU's defaults: character 6-grams, beta 2, no white space."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment, ratio

ORDER = 6
BETA = 2


class Chrf(Metric):
    """The F-score of character n-grams, which needs no tokens and so suits any language."""

    outputs = {"chrf": Output("chrF")}
    text = "natural"
    case_sensitive = True

    def count(self, segments: Sequence[Segment]) -> Array:
        """Count each order's n-grams: predicted, in the best reference, and in both."""
        return np.array([_against_best_reference(segment) for segment in segments])

    def formula(self, sums: Array) -> dict[str, Array]:
        return {"chrf": _f_score(sums)}


def _against_best_reference(segment: Segment) -> Array:
    predicted = _ngrams(segment.prediction)
    counts = np.array([_compare(predicted, _ngrams(text)) for text in segment.references], float)
    best: Array = counts[_f_score(counts).argmax() if len(counts) > 1 else 0]
    return best


def _ngrams(text: str) -> list[Counter[str]]:
    letters = "".join(text.split())
    return [
        Counter(letters[at : at + n] for at in range(len(letters) - n + 1))
        for n in range(1, ORDER + 1)
    ]


def _compare(predicted: Sequence[Counter[str]], wanted: Sequence[Counter[str]]) -> list[int]:
    counts = []
    for ours, theirs in zip(predicted, wanted, strict=True):
        # An order that the reference is too short for doesn't count against the prediction.
        counts += [ours.total() if theirs else 0, theirs.total(), (ours & theirs).total()]
    return counts


def _f_score(sums: Array) -> Array:
    predicted, wanted, shared = (sums[..., side::3] for side in range(3))
    orders = ((predicted > 0) & (wanted > 0)).sum(-1)
    precision = ratio(ratio(shared, predicted).sum(-1), orders)
    recall = ratio(ratio(shared, wanted).sum(-1), orders)
    return 100 * ratio((1 + BETA**2) * precision * recall, BETA**2 * precision + recall)
