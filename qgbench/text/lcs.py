"""Longest common subsequences, a machine word at a time (Hyyrö 2004)."""

from collections.abc import Iterable, Iterator, Sequence


class Subsequences:
    """Measures other token sequences against one fixed sequence."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._length = len(tokens)
        self._places = places = dict.fromkeys(tokens, 0)
        for place, token in enumerate(tokens):
            places[token] |= 1 << place

    def longest(self, tokens: Iterable[str]) -> int:
        """Give the length of the longest subsequence that the tokens share with the fixed one."""
        unmatched = everything = (1 << self._length) - 1
        for places in filter(None, map(self._places.get, tokens)):
            matched = unmatched & places
            unmatched = (unmatched + matched) | (unmatched - matched)
        return self._length - (unmatched & everything).bit_count()

    def growing(self, tokens: Iterable[str]) -> Iterator[int]:
        """Yield the longest common subsequence's length after each further token."""
        unmatched = everything = (1 << self._length) - 1
        for token in tokens:
            matched = unmatched & self._places.get(token, 0)
            unmatched = (unmatched + matched) | (unmatched - matched)
            yield self._length - (unmatched & everything).bit_count()
