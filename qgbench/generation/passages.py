"""What `generate` reads: paragraphs, each with an answer or without."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.data.sources import fairytale, label_studio, squad
from qgbench.data.sources.dispatch import LAYOUT_NAMES, TABLE, SourceReader, layout_of
from qgbench.data.sources.flat import context_and_answers
from qgbench.data.spans import REPEATED, occurrences
from qgbench.generation.documents import html_paragraphs, pdf_paragraphs
from qgbench.generation.prose import joined_lines, markdown_paragraphs
from qgbench.io.cells import is_blank
from qgbench.io.columns import Columns
from qgbench.io.fields import Record, as_id
from qgbench.io.streams import suffix_of
from qgbench.io.table import TableLike, origin_of, stream_records
from qgbench.store.prepared import Rules
from qgbench.text.language import ENGLISH, Language
from qgbench.text.tokens import CHUNK, Span

log = logging.getLogger(__name__)

PassagesLike = TableLike

_ROLES = ("id", "title", "context", "answer", "answer_start", "highlighted")
_DOCUMENTS = {
    ".md": markdown_paragraphs,
    ".markdown": markdown_paragraphs,
    ".html": html_paragraphs,
    ".htm": html_paragraphs,
    ".xhtml": html_paragraphs,
    ".pdf": pdf_paragraphs,
}


class Passage(NamedTuple):
    id: str
    title: str
    paragraph: str
    answer: Span | None
    alternatives: tuple[Span, ...] = ()  # other answers to the question that it came with

    def columns(self, language: Language = ENGLISH) -> dict[str, Any]:
        """Give the columns that a prepared row has before it is annotated."""
        start, end = self.answer or (0, 0)
        row = Row(self.id, self.title, self.paragraph, "?", self.paragraph[start:end], start)
        return row.columns(language)


def read_passages(given: PassagesLike, columns: Mapping[str, str]) -> Iterator[Passage]:
    """Stream the passages of a document, a table or a data set."""
    chosen = Columns(columns)
    chosen.check_roles(_ROLES)
    origin = origin_of(given, "input")
    found = 0
    left_out = 0
    for passage in _passages(given, chosen):
        if passage is None:
            left_out += 1
        else:
            found += 1
            yield passage
    if left_out:
        rows = counted(left_out, "row")
        log.warning("Left out of %s: %s without an answer that is a span.", origin, rows)
    if not found:
        raise QGBenchError(f"{origin} has no text to ask about. Give at least one paragraph.")


def answer_span(place: str, paragraph: str, answer: Any, start: Any, remedy: str) -> Span:
    """Find the one place of an answer in a paragraph, or refuse it."""
    row = checked_row(place, "", "", paragraph, "?", answer, start)
    if isinstance(row, Drop):
        raise QGBenchError(f"{row.fault}. {remedy}")
    if row.answer_start is not None:
        return row.answer_start, row.answer_start + len(row.answer)
    fault = "isn't in the paragraph"
    if row.note == REPEATED:
        starts = [start for start, _ in occurrences(paragraph, row.answer)]
        fault = f"occurs {len(starts)} times, at {some(starts)}"
    raise QGBenchError(f"{place}: the answer {answer!r:.60} {fault}. {remedy}")


def _passages(given: PassagesLike, columns: Columns) -> Iterator[Passage | None]:
    """Give each passage, and None for each row that is left out."""
    if isinstance(given, str | os.PathLike) and (stories := fairytale.question_files(Path(given))):
        for story in stories:
            yield from map(_of_row, fairytale.story_rows(story))
        return
    data_set = SourceReader(Rules(name="", splits={}))
    number = 0
    for record in map(label_studio.flattened, _records(given, columns)):
        layout = layout_of(record.value) if isinstance(record.value, dict) else TABLE
        if layout not in (TABLE, "SQuAD"):
            yield from map(_of_row, data_set.rows(record))
            continue
        for row in _squad_rows(record) if layout == "SQuAD" else [record]:
            number += 1
            yield from _of_record(row, number, columns)


def _records(given: PassagesLike, columns: Columns) -> Iterable[Record]:
    if isinstance(given, str | os.PathLike) and suffix_of(Path(given)) in _DOCUMENTS:
        return _DOCUMENTS[suffix_of(Path(given))](Path(given))
    names = [*LAYOUT_NAMES, *columns.chosen.values()]
    return joined_lines(stream_records(given, "input", names, prose=True))


def _squad_rows(article: Record) -> Iterator[Record]:
    """Give a flat row for each answered question, and one for a paragraph that has none."""
    for place, paragraph in squad.paragraphs_of(article):
        shared = {
            "title": paragraph.get("title", article.value.get("title")),
            "context": paragraph.get("context"),
            "question": "",
        }
        asked = squad.objects({"qas": []} | paragraph, "qas", place)
        answered = [qa for qa in asked if qa.get("answers") and not squad.is_unanswerable(qa)]
        for qa in answered:
            own = {key: qa[key] for key in ("id", "question") if key in qa}
            yield Record(place, shared | own | {"answers": squad.given_answers(qa)})
        if not answered:
            yield Record(place, shared)


def _of_row(row: Row | Drop) -> Passage | None:
    span = _span(row)
    return Passage(row.id, row.title, row.paragraph, span) if span else None


def _span(row: Row | Drop) -> Span | None:
    """Give a row's answer as a span. A question can be asked about any place of a repeated one."""
    if isinstance(row, Drop):
        if row.fault:
            raise QGBenchError(f"{row.fault}. Mend the row.")
        return None
    if row.note == REPEATED:
        return occurrences(row.paragraph, row.answer)[0]
    if row.answer_start is None:
        return None
    return row.answer_start, row.answer_start + len(row.answer)


def _of_record(record: Record, number: int, columns: Columns) -> Iterator[Passage | None]:
    place = record.place
    cells = _cells(record, columns)
    row_id = as_id(cells.get("id")) or f"row-{number}"
    title = as_id(cells.get("title")) or ""
    text, given_answers = context_and_answers(place, cells)
    _check_text(place, text)
    answers = [(answer, start) for answer, start in given_answers if not is_blank(answer)]
    question = cells.get("question")
    if not (isinstance(question, str) and CHUNK.search(question)):
        question = "?"
    rows = [checked_row(place, row_id, title, text, question, *answer) for answer in answers]
    spans = list(dict.fromkeys(filter(None, map(_span, rows))))
    if len(spans) > 1 and "question" not in cells:
        yield from (Passage(f"{row_id}@{span[0]}", title, text, span) for span in spans)
    elif spans:
        yield Passage(row_id, title, text, spans[0], tuple(spans[1:]))
    elif rows:
        yield None
    elif CHUNK.search(text):
        yield Passage(row_id, title, text, None)


def _cells(record: Record, columns: Columns) -> dict[str, Any]:
    """Give a record's cells by role. Plain text is a context alone."""
    if not isinstance(record.value, Mapping):
        if columns.chosen:
            raise QGBenchError(
                f"{record.place}: --column needs a table. Name the file .csv or .tsv."
            )
        return {"context": record.value}
    cells = columns.values(record, (*_ROLES, "question"))
    for role in ("context", *columns.chosen):
        if role not in cells and columns.chosen.get(role) != "":
            columns.require(record, role)
    return cells


def _check_text(place: str, text: Any) -> None:
    if not isinstance(text, str):
        raise QGBenchError(f"{place}: the passage is {text!r:.40}, not text. Give a string.")
    if len(text) > MAX_PARAGRAPH:
        raise QGBenchError(
            f"{place}: the paragraph is over the limit of {MAX_PARAGRAPH:,} characters. "
            "Split it; in plain text, a blank line does that."
        )
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise QGBenchError(f"{place}: this isn't well-formed text. Save the file as UTF-8.")
