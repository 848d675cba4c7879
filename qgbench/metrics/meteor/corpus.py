"""Distinct sentences laid end to end, with what the matchers need to know of each word."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from qgbench.metrics.arrays import Ints, lookup, numbered, starts_of
from qgbench.metrics.meteor.lexicon import function_words, synsets
from qgbench.metrics.meteor.paraphrases import (
    LONGEST_PHRASE,
    Paraphrases,
    extend,
    hash_word,
    tags,
)
from qgbench.metrics.meteor.stems import stem
from qgbench.metrics.meteor.words import meteor_words

# In quarters, so that all counts are whole numbers.
FUNCTION_WORD = 1
CONTENT_WORD = 3


class Corpus:
    """Sentences as arrays of numbered words, with their stems, synonyms and phrases."""

    def __init__(self, texts: Sequence[str], table: Paraphrases) -> None:
        self.table = table
        self.texts = texts
        sentences = list(map(meteor_words, texts))
        self.identities, _ = numbered(map(" ".join, sentences))
        self.sizes = np.fromiter(map(len, sentences), np.int64)
        self.starts = starts_of(self.sizes)
        self.words, vocabulary = numbered(chain.from_iterable(sentences))
        self.stems = numbered(map(stem, vocabulary))[0][self.words]

        light = function_words()
        weights = [FUNCTION_WORD if word in light else CONTENT_WORD for word in vocabulary]
        self._weight_before: Ints = np.append(0, np.array(weights, np.int64)[self.words].cumsum())
        self.vocabulary_size = len(vocabulary)
        self.synonyms = _synonym_pairs(vocabulary)
        self._find_phrases(vocabulary)

    def weight(self, starts: Ints, sizes: Ints) -> Ints:
        """Sum the weights of each run of words."""
        return self._weight_before.take(starts + sizes) - self._weight_before.take(starts)

    def _find_phrases(self, vocabulary: list[str]) -> None:
        """Find the word sequences that may be in the paraphrase table, sentence by sentence."""
        hashes = np.array([hash_word(word.encode()) for word in vocabulary], np.uint64)[self.words]
        at = np.arange(len(hashes))
        left = np.repeat(self.starts + self.sizes, self.sizes) - at
        phrases = np.zeros_like(hashes)
        found = []
        for size in range(1, LONGEST_PHRASE + 1):
            fits = left[at] >= size
            at = at[fits]
            phrases = extend(phrases[fits], hashes[at + size - 1])
            known = self.table.may_have(phrases)
            found.append((at[known], np.full(known.sum(), size), phrases[known]))
        at, sizes, phrases = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(at, kind="stable")
        self.phrase_at = at[order]
        self.phrase_sizes = sizes[order]
        self.phrases = phrases[order]
        self.phrase_tags = tags(self.phrases)
        self.first_phrase = np.searchsorted(self.phrase_at, self.starts)
        self.phrase_counts = np.diff(self.first_phrase, append=len(at))


def _synonym_pairs(vocabulary: list[str]) -> Ints:
    """List different words that share a synset, as sorted `first * len(vocabulary) + second`."""
    members = list(map(synsets, vocabulary))
    words = np.repeat(np.arange(len(members)), np.fromiter(map(len, members), np.int64))
    sets = np.fromiter(map(int, chain.from_iterable(members)), np.int64)
    order = np.argsort(sets)
    one, other = lookup(sets[order], sets)
    first = words[one]
    second = words[order[other]]
    pairs = np.sort((first * len(vocabulary) + second)[first != second])
    return pairs.compress(np.diff(pairs, prepend=-1) > 0)  # `unique` takes several times as long
