"""Snowball's English stems, for only the words that might share one."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qgbench.metrics.arrays import Ints, numbered


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Stem a word as Snowball 2 does, which is the jar's version."""
    from snowballstemmer.english_stemmer import EnglishStemmer

    return str(EnglishStemmer().stemWord(word))  # a stemmer can't be shared between threads


def opening(word: str) -> str:
    """Give the first two letters of a word's stem, with y as i, mostly without stemming it."""
    may_change = "'" in word[:3] or (word[0] in "aeiouy" and word[1:3] in ("ed", "in", "es", "s"))
    return (stem(word) if may_change else word)[:2].replace("y", "i")


class Stems:
    """Compares words by their stems. Stemming them all would add a fifth to METEOR's time."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._words = vocabulary
        self._openings, _ = numbered(map(opening, vocabulary))

    def shared(self, one: Ints, other: Ints) -> NDArray[np.intp]:
        """Find the places where two different words have the same stem."""
        likely = np.flatnonzero((self._openings[one] == self._openings[other]) & (one != other))
        words, places = np.unique([one[likely], other[likely]], return_inverse=True)
        stems = numbered(stem(self._words[word]) for word in words)[0][places.reshape(2, -1)]
        return likely.compress(stems[0] == stems[1])
