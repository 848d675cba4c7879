"""A source row before annotation: what readers yield, and the checks that it must pass."""

import hashlib
import math
import re
from dataclasses import dataclass, field
from typing import Any

from qgbench.base.errors import some
from qgbench.base.limits import MAX_PARAGRAPH, question_too_long
from qgbench.text.sentences import passage_span
from qgbench.text.tokens import CHUNK, Span


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    title: str
    paragraph: str
    question: str
    answer: str
    answer_start: int
    passage: Span | None = None  # set where the source dictates it
    reference: str | None = None  # the source's own tokenised question
    place: str = field(default="", compare=False)  # in the source, for messages

    def passage_span(self) -> Span:
        end = self.answer_start + len(self.answer)
        return self.passage or passage_span(self.paragraph, self.answer_start, end)

    def columns(self) -> dict[str, Any]:
        start, end = self.passage_span()
        return {
            "id": self.id,
            "title": self.title,
            "paragraph": self.paragraph,
            "question": self.question,
            "answer": self.answer,
            "answer_start": self.answer_start,
            "passage": self.paragraph[start:end],
            "passage_start": start,
            "reference": self.reference,
        }


@dataclass(frozen=True, slots=True)
class Drop:
    """A source row that isn't written: filtered out by the recipe's rule, or bad."""

    id: str
    reason: str
    fault: str | None = None  # for a bad row, where it is and what is wrong
    title: str = ""


def checked_row(
    place: str, row_id: str, title: str, paragraph: Any, question: Any, answer: Any, start: Any
) -> Row | Drop:
    """A row from a reader's raw values. With `start` None the answer must occur exactly once."""

    def bad(reason: str, detail: str) -> Drop:
        return Drop(row_id, reason, f"{place}: {detail}", title)

    start, answer = _offset(start), str(answer) if type(answer) is int else answer
    texts = {"paragraph": paragraph, "question": question, "answer": answer}
    for name, text in texts.items():
        if text is None:
            return bad("missing field", f"it has no {name}")
        if not isinstance(text, str):
            return bad("not text", f"the {name} is {text!r:.40}, not text")
        if not CHUNK.search(text):
            return bad(f"empty {name}", f"the {name} is empty")
        if len(text) > MAX_PARAGRAPH:
            return bad("too long", f"the {name} is over the limit of {MAX_PARAGRAPH:,} characters")
    if fault := question_too_long(question):
        return bad("too long", fault)
    try:
        f"{row_id}{title}{paragraph}{question}{answer}".encode()
    except UnicodeEncodeError:
        return bad("broken character", "the text holds half of a surrogate pair")

    if start is not None and (type(start) is not int or start < 0):
        return bad("wrong offset", f"the offset {start!r:.40} isn't a whole number from 0 up")
    if start is None or not paragraph.startswith(answer, start):
        found = _occurrences(paragraph, answer)
        if not found:
            near = answer.strip().casefold() in paragraph.casefold()
            hint = ", except in another case or spacing" * near
            return bad(
                "answer not found", f"the answer {answer!r:.60} isn't in the paragraph{hint}"
            )
        if start is not None:
            nearest = min(found, key=lambda offset: abs(offset - start))
            return bad(
                "wrong offset", f"the answer {answer!r:.60} isn't at {start}; it is at {nearest}"
            )
        if len(found) > 1:
            return bad(
                "ambiguous answer",
                f"the answer {answer!r:.60} occurs {len(found)} times; "
                f"give its answer_start: {some(found)}",
            )
        start = found[0]
    return Row(row_id, title, paragraph, question, answer, start, place=place)


def _offset(value: Any) -> Any:
    """Whole numbers as tables spell them, and None for a blank. Anything else stays as it is."""
    if isinstance(value, str):
        if whole := re.fullmatch(r"\s*([0-9]{1,9})(?:[.,]0{1,2})?\s*", value):
            return int(whole.group(1))
        if re.fullmatch(r"\s*[0-9](?:\.[0-9]+)?[eE]\+?0?[0-9]\s*", value):
            return _offset(float(value))
        return value if value.strip() else None
    if isinstance(value, float):
        return None if math.isnan(value) else int(value) if value.is_integer() else value
    return value


def _occurrences(paragraph: str, answer: str) -> list[int]:
    """Offsets of the answer as whole words or, failing that, inside words."""
    anywhere, start = [], -1
    while (start := paragraph.find(answer, start + 1)) >= 0:
        anywhere.append(start)

    def inside_word(edge: int) -> bool:
        return 0 < edge < len(paragraph) and paragraph[edge - 1 : edge + 1].isalnum()

    whole = [at for at in anywhere if not (inside_word(at) or inside_word(at + len(answer)))]
    return whole or anywhere


class Fingerprint:
    """A hash of paragraphs, questions and answers in order, the same for any faithful copy."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, row: Row) -> None:
        for text in (row.paragraph, row.question, row.answer):
            data = text.encode()
            self._hash.update(b"%d:%b" % (len(data), data))

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]
