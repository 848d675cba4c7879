"""Finding an answer in its paragraph, mending its offset only where that is certain."""

import math
import re
from typing import Any, NamedTuple

from qgbench.base.errors import some

ABSENT, REWORDED = "answer not in the paragraph", "answer reworded to its span"


class NoSpan(Exception):
    """A reason for the count, and the detail for the message."""


class Located(NamedTuple):
    answer: str
    start: int | None
    note: str | None = None  # what was mended or, without a start, why there is none


def locate(paragraph: str, answer: str, start: Any, free: bool = False) -> Located:
    if (start := _offset(start)) is not None and (type(start) is not int or start < 0):
        raise NoSpan("wrong offset", f"the offset {start!r:.40} isn't a whole number from 0 up")
    if start is not None and paragraph.startswith(answer, start):
        return Located(answer, start)
    if start is None and answer.strip(" .").lower() in ("yes", "no"):
        # Unless it is a name in the text, as the gas NO and the band Yes are.
        is_name = not answer.islower() and len(_occurrences(paragraph, answer, False)) == 1
        if free or not is_name:
            return Located(answer, None, "yes/no answer")
    found, note = _occurrences(paragraph, answer, inside_words=not free), None
    if start is not None or not found:  # with its white space, it may match only the wrong place
        note = "white space around the answer" if answer != answer.strip() else None
        found = _occurrences(paragraph, answer := answer.strip(), inside_words=not free)
    if start is None:
        if len(found) == 1:
            return Located(answer, found[0], note)
        if free or not found:
            return Located(answer, None, "answer occurs several times" if found else ABSENT)
        detail = f"occurs {len(found)} times; give its answer_start: {some(found)}"
        raise NoSpan("ambiguous answer", f"the answer {answer!r:.60} {detail}")
    if not found:
        near = ", except in another case" * (answer.casefold() in paragraph.casefold())
        raise NoSpan("answer not found", f"the answer {answer!r:.60} isn't in the paragraph{near}")
    nearest = min(
        _occurrences(paragraph, answer, whole_first=False), key=lambda at: abs(at - start)
    )
    if _off_by_white_space(paragraph, start, nearest):
        return Located(answer, nearest, note or "offset off by white space")
    if len(found) == 1 and nearest == found[0]:
        return Located(answer, nearest, "wrong offset of an answer that occurs once")
    raise NoSpan(
        "wrong offset", f"the answer {answer!r:.60} isn't at {start}; it is at {some(found)}"
    )


def _off_by_white_space(paragraph: str, stated: int, found: int) -> bool:
    """Only white space lies between them, or they were counted with other line ends or margins."""
    before = paragraph[:found]
    others = before.lstrip(), before.replace("\r\n", "\n"), before.replace("\n", "\r\n")
    between = paragraph[min(stated, found) : max(stated, found)]
    return stated == found or between.isspace() or stated in map(len, others)


def _offset(value: Any) -> Any:
    """Whole numbers as tables spell them, and None for a blank. Anything else stays as it is."""
    if isinstance(value, str):
        if whole := re.fullmatch(r"\s*(-1|[0-9]{1,9})(?:[.,]0{1,2})?\s*", value):
            return _offset(int(whole.group(1)))
        if re.fullmatch(r"\s*[0-9](?:\.[0-9]+)?[eE]\+?0?[0-9]\s*", value):
            return _offset(float(value))
        return value if value.strip() else None
    if isinstance(value, float):
        return None if math.isnan(value) else _offset(int(value)) if value.is_integer() else value
    return None if value == -1 else value  # what str.find gives for an answer that isn't there


def _occurrences(
    paragraph: str, answer: str, inside_words: bool = True, whole_first: bool = True
) -> list[int]:
    """Offsets of the answer as whole words or, failing that, inside words."""
    anywhere, start = [], -1
    while (start := paragraph.find(answer, start + 1)) >= 0:
        anywhere.append(start)

    def inside_word(edge: int) -> bool:
        return 0 < edge < len(paragraph) and paragraph[edge - 1 : edge + 1].isalnum()

    whole = [at for at in anywhere if not (inside_word(at) or inside_word(at + len(answer)))]
    return (whole_first and whole) or (anywhere if inside_words else [])
