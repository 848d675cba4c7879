"""METEOR's counts per segment, and its formula."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from qgbench.base.errors import QGBenchError
from qgbench.base.limits import MAX_METEOR_MATCHES
from qgbench.metrics.arrays import Ints, numbered, starts_of
from qgbench.metrics.meteor.alignment import align
from qgbench.metrics.meteor.candidates import find_candidates
from qgbench.metrics.meteor.corpus import Corpus
from qgbench.metrics.meteor.paraphrases import load_paraphrases
from qgbench.metrics.metric import Array, Metric, Output, Segment, ratio

ALPHA = 0.85  # the weight of recall
BETA = 0.2  # the exponent of fragmentation
GAMMA = 0.6  # the greatest penalty for it
# Exact, stem, synonym and paraphrase matches, in fifths.
_KIND_WEIGHTS = np.array([5, 3, 4, 3])
_FULL_WEIGHT = 5
# These bound memory, and keep the arrays in the processor's cache.
_SEGMENTS_AT_ONCE = 25_000
_WORD_PAIRS_AT_ONCE = 100_000


class Meteor(Metric):
    """Words matched by form, stem, synonym or paraphrase, less a penalty for their order."""

    english_only = True
    outputs = {"meteor": Output("METEOR")}

    def count(self, segments: Sequence[Segment]) -> Array:
        """Count six numbers for each segment, against its best reference.

        They are the weights matched in the prediction and in the reference, their whole weights,
        the words matched on both sides together, and the chunks.
        """
        starts = range(0, len(segments), _SEGMENTS_AT_ONCE)
        return np.concatenate([_count(segments[at : at + _SEGMENTS_AT_ONCE]) for at in starts])

    def formula(self, sums: Array) -> dict[str, Array]:
        return {"meteor": _score(sums)}


def _count(segments: Sequence[Segment]) -> Array:
    sizes = np.array([len(segment.references) for segment in segments])
    predictions, references, *_ = zip(*segments, strict=True)
    numbers, texts = numbered(chain(predictions, *references))
    pairs = np.repeat(numbers[: len(sizes)], sizes) * len(texts) + numbers[len(sizes) :]
    distinct, place = np.unique(pairs, return_inverse=True)
    corpus = Corpus(texts, load_paraphrases())
    counts = _count_pairs(corpus, *np.divmod(distinct, len(texts)))[place]
    best_first = np.lexsort((-_score(counts), np.repeat(np.arange(len(sizes)), sizes)))
    return counts[best_first[starts_of(sizes)]]


def _count_pairs(corpus: Corpus, hyps: Ints, refs: Ints) -> Array:
    # Pairs of like length go together, so that few steps of the search run on a near-empty batch.
    order = np.lexsort((corpus.sizes[refs], corpus.sizes[hyps] // 64))
    work = np.cumsum((corpus.sizes[hyps] * corpus.sizes[refs])[order]) // _WORD_PAIRS_AT_ONCE
    counts = np.zeros((len(order), 6))
    batches = np.split(order, np.flatnonzero(np.diff(work)) + 1)
    with ThreadPoolExecutor(2) as pool:  # NumPy frees the interpreter for about half of the time
        parts = pool.map(lambda batch: _count_batch(corpus, hyps[batch], refs[batch]), batches)
        counts[order] = np.concatenate(list(parts))
    return counts


def _count_batch(corpus: Corpus, hyps: Ints, refs: Ints) -> Ints:
    found = find_candidates(corpus, hyps, refs)
    matches = np.bincount(found.pair, minlength=1)
    if matches.max() > MAX_METEOR_MATCHES:
        raise QGBenchError(
            f"The prediction {corpus.texts[hyps[matches.argmax()]][:40]!r}… and its reference "
            f"repeat words so often that METEOR is over its limit of {MAX_METEOR_MATCHES:,} "
            "matches. Cut runaway text short, or leave METEOR out with --metric."
        )
    starts = corpus.starts
    sizes = corpus.sizes
    kinds = _KIND_WEIGHTS[found.kind]
    values = [
        kinds * corpus.weight(starts[hyps[found.pair]] + found.hyp_at, found.hyp_size),
        kinds * corpus.weight(starts[refs[found.pair]] + found.ref_at, found.ref_size),
        found.hyp_size + found.ref_size,
    ]
    chunks, totals = align(found, sizes[hyps], sizes[refs], np.stack(values, 1))
    whole = [_FULL_WEIGHT * corpus.weight(starts[side], sizes[side]) for side in (hyps, refs)]
    in_one_piece = (chunks == 1) & (totals[:, 2] == sizes[hyps] + sizes[refs])
    chunks[in_one_piece] = 0
    return np.column_stack([totals[:, :2], *whole, totals[:, 2], chunks])


def _score(sums: Array) -> Array:
    hyp_matched, ref_matched, hyp_weight, ref_weight, words, chunks = np.moveaxis(sums, -1, 0)
    precision = ratio(hyp_matched, hyp_weight)
    recall = ratio(ref_matched, ref_weight)
    mean = ratio(precision * recall, ALPHA * precision + (1 - ALPHA) * recall)
    return 100 * mean * (1 - GAMMA * ratio(2 * chunks, words) ** BETA)
