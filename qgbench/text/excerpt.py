"""Where an answer stands in a text, and a long text cut around that place."""

import re
from bisect import bisect_left
from collections.abc import Callable

from qgbench.text.language import ENGLISH, Language
from qgbench.text.tokens import Span

_UNIT = re.compile(r"\S{1,24}")  # a word, or part of a run in a script without spaces


def answer_place(text: str, answer: str, language: Language = ENGLISH) -> Span:
    """Find the answer's first occurrence, or else the sentence that has most of its words."""
    start = text.find(answer)
    if start >= 0:
        return start, start + len(answer)
    wanted = _words(answer, language)

    def shared_letters(sentence: Span) -> int:  # long words say more
        return sum(map(len, wanted & _words(text[slice(*sentence)], language)))

    return max(language.sentence_spans(text), key=shared_letters, default=(0, 0))


def excerpt(text: str, place: Span, fits: Callable[[int, int], bool]) -> Span:
    """Find the widest span of whole words around `place` that fits, or else `place` itself."""
    if fits(0, len(text)):
        return 0, len(text)
    starts_before = [word.start() for word in _UNIT.finditer(text, 0, place[0])]
    starts = [place[0], *reversed(starts_before)]
    ends = [place[1], *(word.end() for word in _UNIT.finditer(text, place[1]))]

    def grown_by(words: int) -> Span:
        return starts[min(words, len(starts) - 1)], ends[min(words, len(ends) - 1)]

    sizes = range(max(len(starts), len(ends)))
    first_too_wide = bisect_left(sizes, True, key=lambda words: not fits(*grown_by(words)))
    return grown_by(max(0, first_too_wide - 1))


def _words(text: str, language: Language) -> set[str]:
    folded = text.lower() if language.is_english else language.normalize(text)
    return set(re.findall(r"\w+", folded))
