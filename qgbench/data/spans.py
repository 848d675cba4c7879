"""Finding an answer in its paragraph, and mending it where the row itself shows how."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from qgbench.base.errors import some
from qgbench.text.sentences import sentence_spans
from qgbench.text.tokens import Span

# Why an answer has no span.
ABSENT = "answer not in the paragraph"
REPEATED = "answer occurs several times"
YES_OR_NO = "yes/no answer"
# What was mended.
PADDED = "white space around the answer"
OTHER_CASE = "answer in another case"
OTHER_FORM = "answer with other spaces, quotes or accents"
REWORDED = "answer reworded to its span"
PLACED = "repeated answer placed by its question"

# 14, 14.0, 14,00 or 1.4E+01; and 1,118, where only a whole number can be meant. 1,000 may be 1.
_GROUPED = re.compile(r"[1-9][0-9]?(?:[,.](?!000)|[\s'’])[0-9]{3}")
_NUMBER = re.compile(r"(?:-1|[0-9]{1,9})(?:[.,]0{1,2})?|[0-9](?:\.[0-9]+)?[eE]\+?0?[0-9]")
_BLANKS = ("", "na", "n/a", "#n/a", "nan", "none", "null")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class NoSpan(Exception):
    """A row's offset can't be right. `reason` is for the count, and `detail` for the message."""

    def __init__(self, reason: str, detail: str) -> None:
        self.reason = reason
        self.detail = detail


class Located(NamedTuple):
    answer: str  # as the paragraph spells it, if it has a start
    start: int | None
    note: str | None = None  # what was mended or, without a start, why there is none


def locate(paragraph: str, answer: str, start: Any, question: str = "") -> Located:
    """Find an answer that was marked in the paragraph, with its offset or without."""
    offset = _offset(start)
    if offset is None:
        return _without_offset(paragraph, answer, question)
    if paragraph.startswith(answer, offset):
        return Located(answer, offset)
    return _near_offset(paragraph, answer, offset)


def locate_free(paragraph: str, answer: str) -> Located:
    """Find an answer that a person wrote freely. It has a span only if it is there once, as is."""
    if _is_yes_or_no(answer):
        return Located(answer, None, YES_OR_NO)
    for text in (answer, answer.strip()):
        found = _whole_words(paragraph, _exact_spans(paragraph, text))
        if len(found) == 1:
            return _located(paragraph, answer, found[0])
        if found:
            return Located(text, None, REPEATED)
    return Located(answer.strip(), None, ABSENT)


def occurrences(paragraph: str, answer: str) -> list[Span]:
    """List the answer's places: as whole words, else so in another form, else inside words."""
    exact = _exact_spans(paragraph, answer.strip())
    return (
        _whole_words(paragraph, exact)
        or _whole_words(paragraph, _loose_spans(paragraph, answer.strip()))
        or exact
    )


def _without_offset(paragraph: str, answer: str, question: str) -> Located:
    if _is_yes_or_no(answer):
        # Unless it is a name in the text, as the gas NO and the band Yes are.
        names = _whole_words(paragraph, _exact_spans(paragraph, answer))
        if answer.islower() or len(names) != 1:
            return Located(answer, None, YES_OR_NO)
    found = occurrences(paragraph, answer)
    if not found:
        return Located(answer.strip(), None, ABSENT)
    if len(found) == 1:
        return _located(paragraph, answer, found[0])
    meant = _asked_about(paragraph, found, question)
    if meant is None:
        return Located(answer.strip(), None, REPEATED)
    return _located(paragraph, answer, meant)._replace(note=PLACED)


def _near_offset(paragraph: str, answer: str, offset: int) -> Located:
    loose = _loose_spans(paragraph, answer.strip())
    if not loose:
        raise NoSpan("answer not found", f"the answer {answer!r:.60} isn't in the paragraph")
    nearest = min(loose, key=lambda span: abs(span[0] - offset))
    if _off_by_white_space(paragraph, offset, nearest[0]):
        located = _located(paragraph, answer, nearest)
        return located._replace(note=located.note or "offset off by white space")
    found = occurrences(paragraph, answer)
    if found == [nearest]:
        located = _located(paragraph, answer, nearest)
        return located._replace(note="wrong offset of an answer that occurs once")
    starts = some([start for start, _ in found or loose])
    raise NoSpan("wrong offset", f"the answer {answer!r:.60} isn't at {offset}; it is at {starts}")


def _located(paragraph: str, answer: str, span: Span) -> Located:
    """Take the paragraph's own text for the answer, and note how that differs."""
    start, end = span
    text = paragraph[start:end]
    if text == answer:
        return Located(text, start)
    if text == answer.strip():
        return Located(text, start, PADDED)
    same_but_case = text.casefold() == answer.strip().casefold()
    return Located(text, start, OTHER_CASE if same_but_case else OTHER_FORM)


def _asked_about(paragraph: str, found: list[Span], question: str) -> Span | None:
    """Choose the place whose sentence shares the most words with the question, if one does."""
    asked = _words(question)
    if not asked:
        return None
    shared: dict[Span, int] = {}
    waiting = found[::-1]
    for start, end in sentence_spans(paragraph):
        letters = sum(map(len, asked & _words(paragraph[start:end])))  # long words say more
        while waiting and waiting[-1][0] < end:
            shared[waiting.pop()] = letters
    most = max(shared.values(), default=0)
    best = [span for span, letters in shared.items() if letters == most]
    return best[0] if len(best) == 1 else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _is_yes_or_no(answer: str) -> bool:
    return answer.strip(" .").lower() in ("yes", "no")


def _off_by_white_space(paragraph: str, stated: int, found: int) -> bool:
    """Whether only white space, a margin or the kind of line ends parts two offsets."""
    before = paragraph[:found]
    recounted = [before.lstrip(), before.replace("\r\n", "\n"), before.replace("\n", "\r\n")]
    between = paragraph[min(stated, found) : max(stated, found)]
    return stated == found or between.isspace() or stated in map(len, recounted)


def _offset(cell: Any) -> int | None:
    """Read a whole number as tables spell it. A blank is None, and so is str.find's -1."""
    value = cell
    if isinstance(cell, str):
        text = unicodedata.normalize("NFKC", cell).strip()
        if text.lower() in _BLANKS:
            return None
        if _NUMBER.fullmatch(text):
            value = float(text.replace(",", "."))
        elif _GROUPED.fullmatch(text):
            value = int(re.sub(r"\D", "", text))
    if value is None or value == -1 or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int or value < 0:
        raise NoSpan("wrong offset", f"the offset {cell!r:.40} isn't a whole number from 0 up")
    return value


def _starts(text: str, part: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


def _exact_spans(paragraph: str, answer: str) -> list[Span]:
    return [(start, start + len(answer)) for start in _starts(paragraph, answer)]


def _loose_spans(paragraph: str, answer: str) -> list[Span]:
    """Find the answer whatever its case, its kind of spaces and quotes, and its Unicode form."""
    text, origins = _folded(paragraph)
    wanted, _ = _folded(answer)
    origins.append(len(paragraph))

    def is_edge(at: int) -> bool:  # and not inside a character, as between "e" and its accent
        if at in (0, len(text)):
            return True
        return origins[at - 1] != origins[at] and not unicodedata.combining(text[at])

    return [
        (origins[start], origins[start + len(wanted)])
        for start in _starts(text, wanted)
        if is_edge(start) and is_edge(start + len(wanted))
    ]


def _folded(text: str) -> tuple[str, list[int]]:
    """Give the text in one plain form, and the offset that each character of that comes from."""
    pieces: list[str] = []
    origins: list[int] = []
    for offset, character in enumerate(text):
        piece = _fold(character)
        if piece != " " or pieces[-1:] != [" "]:
            pieces.append(piece)
            origins += [offset] * len(piece)
    return "".join(pieces), origins


@cache
def _fold(character: str) -> str:
    if character.isspace():
        return " "
    return unicodedata.normalize("NFD", character.translate(_PLAIN_QUOTES).casefold())


def _whole_words(paragraph: str, spans: list[Span]) -> list[Span]:
    def is_inside_word(edge: int) -> bool:
        return 0 < edge < len(paragraph) and paragraph[edge - 1 : edge + 1].isalnum()

    return [span for span in spans if not any(map(is_inside_word, span))]
