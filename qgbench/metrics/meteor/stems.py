"""Snowball's English stems, for only the words that might share one."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qgbench.metrics.arrays import Ints, numbered


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    return str(EnglishStemmer().stemWord(word))  # a stemmer can't be shared between threads


def opening(word: str) -> str:
    """The first two letters of its stem, with y as i. Few words need stemming to tell."""
    may_change = "'" in word[:3] or (word[0] in "aeiouy" and word[1:3] in ("ed", "in", "es", "s"))
    return (stem(word) if may_change else word)[:2].replace("y", "i")


class Stems:
    """Stemming a whole vocabulary in Python would add a fifth to METEOR's time."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._words, self._openings = vocabulary, numbered(map(opening, vocabulary))[0]

    def shared(self, one: Ints, other: Ints) -> NDArray[np.intp]:
        """The places where two different words have the same stem."""
        likely = np.flatnonzero((self._openings[one] == self._openings[other]) & (one != other))
        words, places = np.unique([one[likely], other[likely]], return_inverse=True)
        stems = numbered(stem(self._words[word]) for word in words)[0][places.reshape(2, -1)]
        return likely.compress(stems[0] == stems[1])
