"""Corpus BLEU-1 to 4 as coco-caption computes it: unsmoothed, with the closest reference length."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from qgbench.metrics.arrays import Ints, numbered
from qgbench.metrics.metric import Array, Metric, Output, Segment, ratio

ORDER = 4
# A segment's counts: the matches of each order, the n-grams of each, and the reference's length.
MATCHES = slice(0, ORDER)
NGRAMS = slice(ORDER, 2 * ORDER)
LENGTH = ORDER  # of the prediction, which is its number of 1-grams
REFERENCE_LENGTH = 2 * ORDER
_SEGMENTS_AT_ONCE = 2000


class Bleu(Metric):
    """BLEU of each order, and the length of the predictions over that of the references."""

    outputs = {f"bleu{n}": Output(f"BLEU-{n}", compared=n == ORDER) for n in range(1, ORDER + 1)}
    outputs["length_ratio"] = Output("length ratio", better=None, limits=(0, np.inf))

    def count(self, segments: Sequence[Segment]) -> Array:
        starts = range(0, len(segments), _SEGMENTS_AT_ONCE)
        return np.concatenate([_count(segments[at : at + _SEGMENTS_AT_ONCE]) for at in starts])

    def formula(self, sums: Array) -> dict[str, Array]:
        precisions = ratio(sums[..., MATCHES], sums[..., NGRAMS])
        brevity = brevity_penalty(sums)
        scores = {
            f"bleu{n}": 100 * brevity * precisions[..., :n].prod(-1) ** (1 / n)
            for n in range(1, ORDER + 1)
        }
        return scores | {"length_ratio": ratio(sums[..., LENGTH], sums[..., REFERENCE_LENGTH])}

    def merits(self, counts: Array) -> dict[str, Array]:
        """Smooth each question's BLEU, or most would tie at zero."""
        own = {f"bleu{n}": 100 * smoothed(counts, n) for n in range(1, ORDER + 1)}
        return self.formula(counts) | own


def brevity_penalty(counts: Array) -> Array:
    """Give the factor, at most 1, that BLEU applies to a prediction shorter than its reference."""
    return np.exp(np.minimum(0, 1 - ratio(counts[..., REFERENCE_LENGTH], counts[..., LENGTH])))


def smoothed(counts: Array, order: int) -> Array:
    """Compute each segment's own BLEU, from 0 to 1, as sacreBLEU smooths it."""
    matches = counts[:, MATCHES][:, :order]
    ngrams = counts[:, NGRAMS][:, :order]
    # The k-th order without a match gets 1 / 2^k of one. Orders that don't fit are left out.
    credited = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(1))
    logs = np.log(np.where(ngrams > 0, ratio(credited, ngrams), 1))
    mean = np.exp(ratio(logs.sum(1), (ngrams > 0).sum(1)))
    return np.where(matches[:, 0] > 0, brevity_penalty(counts) * mean, 0)


def _count(segments: Sequence[Segment]) -> Array:
    size = len(segments)
    # The predictions come first, then the references. `owners` gives each text's segment.
    texts = [segment.prediction.split() for segment in segments]
    texts += [text.split() for segment in segments for text in segment.references]
    reference_owners = np.repeat(np.arange(size), [len(s.references) for s in segments])
    owners = np.concatenate([np.arange(size), reference_owners])
    lengths = np.array([len(text) for text in texts])

    counts = np.zeros((size, REFERENCE_LENGTH + 1))
    counts[:, MATCHES] = _clipped_matches(texts, lengths, owners, size)
    counts[:, NGRAMS] = np.maximum(lengths[:size, None] - np.arange(ORDER), 0)
    counts[:, REFERENCE_LENGTH] = _closest(lengths[:size], lengths[size:], reference_owners)
    return counts


def _clipped_matches(texts: Sequence[list[str]], lengths: Ints, owners: Ints, size: int) -> Array:
    """Count each prediction's n-grams, each at most as often as one of its references has it."""
    words, vocabulary = numbered(chain.from_iterable(texts))
    text_of_word = np.repeat(np.arange(len(texts)), lengths)
    words_left = np.cumsum(lengths)[text_of_word] - np.arange(len(words))  # to the text's end

    matches = np.zeros((size, ORDER))
    starts = np.arange(len(words))
    ngrams = owners[text_of_word]
    for n in range(ORDER):
        # Extend each n-gram by a word, and number them: equal ones in a segment share a number.
        fits = words_left[starts] > n
        starts = starts[fits]
        extended = ngrams[fits] * len(vocabulary) + words[starts + n]
        distinct, ngrams = np.unique(extended, return_inverse=True)

        pairs, times = np.unique(ngrams * len(texts) + text_of_word[starts], return_counts=True)
        ngram, text = np.divmod(pairs, len(texts))
        predicted = text < size
        allowed = np.zeros(len(distinct), np.int64)
        np.maximum.at(allowed, ngram[~predicted], times[~predicted])
        clipped = np.minimum(times, allowed[ngram])
        matches[:, n] = np.bincount(text[predicted], clipped[predicted], size)
    return matches


def _closest(lengths: Ints, reference_lengths: Ints, owners: Ints) -> Ints:
    """Choose the reference length closest to each prediction's, the shorter on a tie."""
    distances = np.abs(reference_lengths - lengths[owners])
    by_closeness = np.lexsort((reference_lengths, distances, owners))
    return reference_lengths[by_closeness][np.searchsorted(owners, np.arange(len(lengths)))]
