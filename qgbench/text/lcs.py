"""Longest common subsequences, a machine word at a time (Hyyrö 2004)."""

from collections.abc import Iterable, Sequence


class Subsequences:
    """Measures other token sequences against one fixed sequence."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._length = len(tokens)
        self._places: dict[str, int] = {}
        for place, token in enumerate(tokens):
            self._places[token] = self._places.get(token, 0) | 1 << place

    def longest(self, tokens: Iterable[str]) -> int:
        unmatched = everything = (1 << self._length) - 1
        for places in filter(None, map(self._places.get, tokens)):
            matched = unmatched & places
            unmatched = (unmatched + matched) | (unmatched - matched)
        return self._length - (unmatched & everything).bit_count()
