"""BLEU-4 for one question at a time, as sacreBLEU smooths it. Corpus BLEU is zero for most."""

from collections.abc import Sequence

from qgbench.metrics.bleu import ORDER, Bleu, smoothed
from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts


class SentenceBleu(Metric):
    """The mean of each question's own smoothed BLEU-4."""

    outputs = {"sentence_bleu": Output("mean sentence BLEU")}

    def count(self, segments: Sequence[Segment]) -> Array:
        return mean_counts(smoothed(Bleu().count(segments), ORDER))
