"""Longest common subsequences, a machine word at a time (Hyyrö 2004)."""

from collections.abc import Iterable, Iterator, Sequence


class Subsequences:
    """Measures other token sequences against one fixed sequence."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._length = len(tokens)
        self._places: dict[str, int] = {}
        for place, token in enumerate(tokens):
            self._places[token] = self._places.get(token, 0) | 1 << place

    def longest(self, tokens: Iterable[str]) -> int:
        """Give the length of the longest subsequence that the tokens share with the fixed one."""
        return max(self.growing(filter(self._places.__contains__, tokens)), default=0)

    def growing(self, tokens: Iterable[str]) -> Iterator[int]:
        """Yield the longest common subsequence's length after each further token."""
        unmatched = everything = (1 << self._length) - 1
        for token in tokens:
            matched = unmatched & self._places.get(token, 0)
            unmatched = (unmatched + matched) | (unmatched - matched)
            yield self._length - (unmatched & everything).bit_count()
