"""A source row before annotation: what readers yield, and the checks that it must pass."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from qgbench.base.limits import MAX_PARAGRAPH, question_too_long
from qgbench.data.spans import NoSpan, locate, locate_free
from qgbench.io.cells import number_as_text
from qgbench.text.language import ENGLISH, Language
from qgbench.text.tokens import CHUNK, Span

UNANSWERABLE = "unanswerable"
MALFORMED = "malformed record"


@dataclass(frozen=True, slots=True)
class Row:
    """A question with its paragraph and its answer."""

    id: str
    title: str
    paragraph: str
    question: str
    answer: str
    answer_start: int | None  # None for an answer that isn't one span of the paragraph
    passage: Span | None = None  # set where the source dictates it
    reference: str | None = None  # the source's own tokenised question
    place: str = field(default="", compare=False)  # in the source, for messages
    note: str | None = field(default=None, compare=False)  # what was mended, or why it has no span
    split: str | None = field(default=None, compare=False)  # as the source names it

    def passage_span(self, language: Language = ENGLISH) -> Span:
        """Find the sentences that hold the answer. Without a span, that is the paragraph."""
        if self.answer_start is None:
            return 0, len(self.paragraph)
        answer_end = self.answer_start + len(self.answer)
        return self.passage or language.passage_span(self.paragraph, self.answer_start, answer_end)

    def columns(self, language: Language = ENGLISH) -> dict[str, Any]:
        """Give the prepared columns that need no annotation."""
        start, end = self.passage_span(language)
        return {
            "id": self.id,
            "title": self.title,
            "paragraph": self.paragraph,
            "question": self.question,
            "answer": self.answer,
            "answer_start": self.answer_start,
            "reference": self.reference,
            "passage": self.paragraph[start:end],
            "passage_start": start,
        }


@dataclass(frozen=True, slots=True)
class Drop:
    """A source row that isn't written: filtered out by the recipe's rule, or bad."""

    id: str
    reason: str
    fault: str | None = None  # for a bad row, where it is and what is wrong
    title: str = ""
    paragraph: Any = None  # with the title, it says which split the row belongs to
    split: str | None = None


def checked_row(
    place: str,
    row_id: str,
    title: str,
    paragraph: Any,
    question: Any,
    answer: Any,
    start: Any,
    free: bool = False,
) -> Row | Drop:
    """Make a row of a reader's raw values. A `free` answer was written, not marked in the text."""

    def bad(reason: str, detail: str) -> Drop:
        return Drop(row_id, reason, f"{place}: {detail}", title, paragraph)

    answer = number_as_text(answer)
    for name, text in {"paragraph": paragraph, "question": question, "answer": answer}.items():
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
    try:
        found = (
            locate_free(paragraph, answer) if free else locate(paragraph, answer, start, question)
        )
    except NoSpan as error:
        return bad(error.reason, error.detail)
    return Row(
        row_id, title, paragraph, question, found.answer, found.start, place=place, note=found.note
    )


class Fingerprint:
    """A hash of paragraphs, questions and answers in order, the same for any faithful copy."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, paragraph: str, question: str, answer: str) -> None:
        for text in (paragraph, question, answer):
            data = text.encode()
            self._hash.update(b"%d:%b" % (len(data), data))

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]
