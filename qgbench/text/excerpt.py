"""Where an answer stands in a text, and a long text cut around that place."""

import re
from bisect import bisect_left
from collections.abc import Callable

from qgbench.text.language import ENGLISH, Language
from qgbench.text.tokens import Span

_UNIT = re.compile(r"\S{1,24}")  # a word, or part of a run in a script without spaces


def answer_place(text: str, answer: str, language: Language = ENGLISH) -> Span:
    """Its first occurrence, or else the sentence that has the most of its words."""
    if (start := text.find(answer)) >= 0:
        return start, start + len(answer)

    def words(part: str) -> set[str]:
        return set(
            re.findall(r"\w+", part.lower() if language.is_english else language.normalize(part))
        )

    wanted = words(answer)

    def shared(span: Span) -> int:  # long words say more
        return sum(map(len, wanted & words(text[slice(*span)])))

    return max(language.sentence_spans(text), key=shared, default=(0, 0))


def excerpt(text: str, place: Span, fits: Callable[[int, int], bool]) -> Span:
    """The most words around `place` that fit. If none do, it is `place` itself."""
    if fits(0, len(text)):
        return 0, len(text)
    starts = [place[0], *reversed([m.start() for m in _UNIT.finditer(text, 0, place[0])])]
    ends = [place[1], *(m.end() for m in _UNIT.finditer(text, place[1]))]

    def grown(words: int) -> Span:
        return starts[min(words, len(starts) - 1)], ends[min(words, len(ends) - 1)]

    sizes = range(max(len(starts), len(ends)))
    return grown(max(0, bisect_left(sizes, True, key=lambda n: not fits(*grown(n))) - 1))
