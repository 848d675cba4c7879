"""BLEU-4 for one question at a time, as sacreBLEU smooths it. Corpus BLEU is zero for most."""

from collections.abc import Sequence

import numpy as np

from qgbench.metrics.bleu import ORDER, Bleu
from qgbench.metrics.metric import Array, Metric, Output, Segment, ratio


class SentenceBleu(Metric):
    outputs, runs = {"sentence_bleu": Output("mean sentence BLEU")}, "extra"

    def count(self, segments: Sequence[Segment]) -> Array:
        counts = Bleu().count(segments)
        matches, grams = counts[:, :ORDER], counts[:, ORDER:-1]
        # The k-th order without a match gets 1 / 2^k of one. Orders that don't fit are left out.
        smoothed = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(1))
        logs = np.log(np.where(grams > 0, ratio(smoothed, grams), 1))
        brevity = np.minimum(0, 1 - ratio(counts[:, -1], grams[:, 0]))
        score = np.exp(brevity + ratio(logs.sum(1), (grams > 0).sum(1))) * (matches[:, 0] > 0)
        return np.column_stack([score, np.ones(len(score))])
