"""Every possible match between the two sentences of many pairs, in the jar's order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qgbench.metrics.arrays import Ints, lookup, ranges
from qgbench.metrics.meteor.corpus import Corpus

EXACT, STEM, SYNONYM, PARAPHRASE = range(4)


class Candidates(NamedTuple):
    """Possible matches, sorted by pair and reference position. Each field has an item for each.

    A position counts from the start of its sentence.
    """

    pair: Ints
    kind: Ints
    ref_at: Ints
    ref_size: Ints
    hyp_at: Ints
    hyp_size: Ints


def find_candidates(corpus: Corpus, hyps: Ints, refs: Ints) -> Candidates:
    """Find the matches of each pair, whose prediction and reference are `hyps` and `refs`."""
    parts = [*_word_matches(corpus, hyps, refs), *_phrase_matches(corpus, hyps, refs)]
    found = np.concatenate([np.stack(np.broadcast_arrays(*part)) for part in parts], axis=1)
    pair, kind, ref_at, _, hyp_at, _ = found
    ref_at -= corpus.starts[refs[pair]]
    hyp_at -= corpus.starts[hyps[pair]]
    order = np.argsort(pair << 32 | ref_at, kind="stable")
    # Identical sentences get only their exact matches.
    differ = corpus.identities[hyps] != corpus.identities[refs]
    kept = differ[pair] | (kind == EXACT)
    return Candidates(*found[:, order[kept[order]]])


def _word_matches(corpus: Corpus, hyps: Ints, refs: Ints) -> Iterator[tuple[Ints | int, ...]]:
    pair, ref, hyp = _crossed(corpus.starts, corpus.sizes, refs, hyps)
    ref_words = corpus.words[ref]
    hyp_words = corpus.words[hyp]
    related = np.flatnonzero(corpus.stems[ref] == corpus.stems[hyp])
    is_same = ref_words[related] == hyp_words[related]
    synonyms = _members(ref_words * corpus.vocabulary_size + hyp_words, corpus.synonyms)
    for kind, at in ((EXACT, related[is_same]), (STEM, related[~is_same]), (SYNONYM, synonyms)):
        yield pair[at], kind, ref[at], 1, hyp[at], 1


def _members(values: Ints, keys: Ints) -> Ints:
    """Find which `values` are in the sorted, distinct `keys`, testing their low bits first."""
    mask = (1 << 20) - 1
    possible = np.zeros(mask + 1, bool)
    possible[keys & mask] = True
    likely = np.flatnonzero(possible[values & mask])
    return np.sort(likely[lookup(keys, values[likely])[0]])


def _phrase_matches(corpus: Corpus, hyps: Ints, refs: Ints) -> Iterator[tuple[Ints | int, ...]]:
    pair, ref, hyp = _crossed(corpus.first_phrase, corpus.phrase_counts, refs, hyps)
    likely = corpus.table.may_pair(corpus.phrase_tags[ref] ^ corpus.phrase_tags[hyp]).nonzero()[0]
    pair, ref, hyp = pair[likely], ref[likely], hyp[likely]
    starts = corpus.phrase_at
    sizes = corpus.phrase_sizes
    # From the reference's side, then the prediction's: by phrase, table entry and occurrence.
    for one, other in ((ref, hyp), (hyp, ref)):
        at, entry = corpus.table.entries(corpus.phrases[one], corpus.phrases[other])
        at = at[np.lexsort((other[at], entry, one[at]))]
        yield pair[at], PARAPHRASE, starts[ref[at]], sizes[ref[at]], starts[hyp[at]], sizes[hyp[at]]


def _crossed(starts: Ints, sizes: Ints, left: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """Set each item of a pair's left sentence against each of its right: pair, item, item."""
    pair = np.repeat(np.arange(len(left)), sizes[left])
    times = sizes[right][pair]
    lefts = ranges(starts[left], sizes[left])
    return np.repeat(pair, times), np.repeat(lefts, times), ranges(starts[right][pair], times)
