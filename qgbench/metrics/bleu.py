"""Corpus BLEU-1 to 4 as coco-caption computes it: unsmoothed, with the closest reference length."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment, ratio

ORDER = 4
_SEGMENTS_AT_ONCE = 2000


def _count(segments: Sequence[Segment]) -> Array:
    size = len(segments)
    texts = [segment.prediction.split() for segment in segments]
    texts += [text.split() for segment in segments for text in segment.references]
    lengths = np.array([len(text) for text in texts])
    # The segment of each text: the predictions come first, then the references.
    owners = np.repeat(np.arange(size), [len(segment.references) for segment in segments])
    owners = np.concatenate([np.arange(size), owners])

    ids: dict[str, int] = defaultdict(count().__next__)
    words = np.fromiter(map(ids.__getitem__, chain.from_iterable(texts)), np.int64)
    text_at = np.repeat(np.arange(len(texts)), lengths)
    left = np.cumsum(lengths)[text_at] - np.arange(len(words))  # words to the text's end

    counts = np.zeros((size, 2 * ORDER + 1))
    starts, grams = np.arange(len(words)), owners[text_at]
    for n in range(ORDER):
        # Number the n-grams, so that equal ones within a segment get the same number.
        fits = left[starts] > n
        starts = starts[fits]
        distinct, grams = np.unique(grams[fits] * len(ids) + words[starts + n], return_inverse=True)
        pairs, times = np.unique(grams * len(texts) + text_at[starts], return_counts=True)
        gram, text = np.divmod(pairs, len(texts))
        predicted, allowed = text < size, np.zeros(len(distinct), np.int64)
        np.maximum.at(allowed, gram[~predicted], times[~predicted])
        clipped = np.minimum(times, allowed[gram])
        counts[:, n] = np.bincount(text[predicted], clipped[predicted], size)
        counts[:, ORDER + n] = np.maximum(lengths[:size] - n, 0)

    references, owners = lengths[size:], owners[size:]
    by_closeness = np.lexsort((references, np.abs(references - lengths[owners]), owners))
    counts[:, -1] = references[by_closeness][np.searchsorted(owners, np.arange(size))]
    return counts


def smoothed(counts: Array, order: int) -> Array:
    """Each segment's own BLEU, from 0 to 1, as sacreBLEU smooths it."""
    matches, grams = counts[:, :order], counts[:, ORDER : ORDER + order]
    # The k-th order without a match gets 1 / 2^k of one. Orders that don't fit are left out.
    credited = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(1))
    logs = np.log(np.where(grams > 0, ratio(credited, grams), 1))
    brevity = np.minimum(0, 1 - ratio(counts[:, -1], grams[:, 0]))
    scores: Array = np.exp(brevity + ratio(logs.sum(1), (grams > 0).sum(1))) * (matches[:, 0] > 0)
    return scores


class Bleu(Metric):
    outputs = {f"bleu{n}": Output(f"BLEU-{n}", compared=n == ORDER) for n in range(1, ORDER + 1)}
    outputs["length_ratio"] = Output("length ratio", better=None, limits=(0, np.inf))

    def count(self, segments: Sequence[Segment]) -> Array:
        """Matches of each order, n-grams of each order, and the reference length."""
        starts = range(0, len(segments), _SEGMENTS_AT_ONCE)
        return np.concatenate([_count(segments[at : at + _SEGMENTS_AT_ONCE]) for at in starts])

    def formula(self, sums: Array) -> dict[str, Array]:
        precisions = ratio(sums[..., :ORDER], sums[..., ORDER:-1])
        predicted, reference = sums[..., ORDER], sums[..., -1]
        brevity = np.exp(np.minimum(0, 1 - ratio(reference, predicted)))
        means = (precisions[..., :n].prod(-1) ** (1 / n) for n in range(1, ORDER + 1))
        scores = *(100 * brevity * mean for mean in means), ratio(predicted, reference)
        return dict(zip(self.outputs, scores, strict=True))

    def merits(self, counts: Array) -> dict[str, Array]:
        """Unsmoothed, most questions would tie at zero."""
        own = {f"bleu{n}": 100 * smoothed(counts, n) for n in range(1, ORDER + 1)}
        return self.formula(counts) | own
