"""BLEU-4 for one question at a time, as sacreBLEU smooths it. Corpus BLEU is zero for most."""

from collections.abc import Sequence

import numpy as np

from qgbench.metrics.bleu import ORDER, Bleu, smoothed
from qgbench.metrics.metric import Array, Metric, Output, Segment


class SentenceBleu(Metric):
    outputs = {"sentence_bleu": Output("mean sentence BLEU")}

    def count(self, segments: Sequence[Segment]) -> Array:
        scores = smoothed(Bleu().count(segments), ORDER)
        return np.column_stack([scores, np.ones(len(scores))])
