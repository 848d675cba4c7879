"""What `generate` reads: paragraphs, each with an answer or without."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.data.sources import fairytale, label_studio, squad
from qgbench.data.sources.dispatch import LAYOUT_NAMES, TABLE, SourceReader, layout_of
from qgbench.data.sources.flat import context_and_answers
from qgbench.data.spans import REPEATED, occurrences
from qgbench.generation.documents import is_document, read_document
from qgbench.generation.documents.folders import documents_in, holds_documents
from qgbench.generation.documents.outline import CELL_END
from qgbench.generation.documents.plain import joined_lines
from qgbench.io.cells import is_blank
from qgbench.io.columns import Columns, plain_names
from qgbench.io.fields import Line, Record, as_id, plain_name
from qgbench.io.table import TableLike, origin_of, stream_records
from qgbench.store.prepared import Rules
from qgbench.text.language import ENGLISH, Language
from qgbench.text.tokens import CHUNK, Span

log = logging.getLogger(__name__)

PassagesLike = TableLike

_ROLES = ("id", "title", "context", "answer", "answer_start", "highlighted")
_READ = (*_ROLES, "question")
# A table's own columns of these names would stand beside the new question's, and mislead.
_REPLACED = plain_names("question", "prediction", "rank") | {"distractors"}


class Passage(NamedTuple):
    id: str
    title: str
    paragraph: str
    answer: Span | None
    alternatives: tuple[Span, ...] = ()  # other answers to the question that it came with
    framing: tuple[Span, ...] = ()  # its heading, lead-in or headers, which hold no answers
    origin: Mapping[str, Any] = {}  # a document's file, section and page, or a row's other cells
    free_answer: str = ""  # a given answer that isn't a span, such as "yes"

    @property
    def has_answer(self) -> bool:
        return bool(self.answer or self.free_answer)

    @property
    def answer_text(self) -> str:
        return self.paragraph[slice(*self.answer)] if self.answer else self.free_answer

    def unframed(self, span: Span) -> Span | None:
        """Give the part of a span that follows any frame in it, as "1904" in "Year: 1904"."""
        start, end = span
        for frame_start, frame_end in self.framing:
            if frame_start < end and start < frame_end:
                start = frame_end
        return (start, end) if start < end else None

    def cells(self) -> list[tuple[str, Span]]:
        """Find each header and its cell, if this is a table's row."""
        text = self.paragraph
        ends = [start - len(CELL_END) for start, _ in self.framing[1:]]
        cells = [
            (text[slice(*frame)].rstrip(": "), (frame[1], end))
            for frame, end in zip(self.framing, [*ends, len(text.rstrip("."))], strict=False)
            if frame[1] < end
        ]
        return cells if len(cells) > 1 else []

    def restated(self) -> "Passage":
        """Put a cell that is the answer into a sentence, which a model reads better than a row."""
        cells = self.cells()
        own = next((header for header, span in cells if span == self.answer), None)
        if own is None or self.answer is None:
            return self
        others = [(name, self.paragraph[slice(*at)]) for name, at in cells if at != self.answer]
        if self.answer == cells[0][1]:
            header, cell = max(others, key=lambda other: len(other[1]))
            opening = f'The {own} whose {header} is "{cell}" is '
        else:
            header, cell = others[0]
            opening = f'The {own} of the {header} "{cell}" is '
        text = opening + self.answer_text
        return self._replace(paragraph=f"{text}.", answer=(len(opening), len(text)), framing=())

    def columns(self, language: Language = ENGLISH) -> dict[str, Any]:
        """Give the columns that a prepared row has before it is annotated."""
        text = self.answer_text
        start = self.answer[0] if self.answer else None
        return Row(self.id, self.title, self.paragraph, "?", text, start).columns(language)


def read_passages(given: PassagesLike, columns: Mapping[str, str]) -> Iterator[Passage]:
    """Stream the passages of documents, tables or a data set. Several files are a list of Paths."""
    chosen = Columns(columns)
    chosen.check_roles(_ROLES)
    origin = origin_of(given, "input")
    found = 0
    left_out = 0
    for passage in _of_inputs(_inputs(given), chosen):
        if passage is None:
            left_out += 1
        else:
            found += 1
            yield passage
    if left_out:
        log.warning("Left out of %s: %s without an answer.", origin, counted(left_out, "row"))
    if not found:
        raise QGBenchError(f"{origin} has no text to ask about. Give at least one paragraph.")


def is_list_of_files(given: PassagesLike) -> TypeGuard[Sequence[os.PathLike[str]]]:
    """Whether the input names several files. In a list, a string is a paragraph and not a path."""
    if not isinstance(given, list | tuple) or not given:
        return False
    return all(isinstance(item, os.PathLike) for item in given)


def with_spans(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Leave out the passages whose answer isn't a span, and say how many they were."""
    left_out = 0
    for passage in passages:
        if passage.free_answer:
            left_out += 1
        else:
            yield passage
    if left_out:
        log.warning(
            "Left out: %s without an answer that is a span, which a trained model needs. A "
            "prompted model asks about any answer.",
            counted(left_out, "row"),
        )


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


def _inputs(given: PassagesLike) -> list[PassagesLike]:
    """List what there is to read, with each folder of documents replaced by its files."""
    if isinstance(given, str | os.PathLike):
        paths = [Path(given)]
    elif is_list_of_files(given):
        paths = [Path(item) for item in given]
    else:
        return [given]
    files = []
    for path in paths:
        is_documents = holds_documents(path) and not fairytale.question_files(path)
        files += documents_in(path) if is_documents else [path]
    return list(dict.fromkeys(files))


def _of_inputs(inputs: Sequence[PassagesLike], columns: Columns) -> Iterator[Passage | None]:
    """Give each passage, and None for each row that is left out."""
    numbers = count(1)
    for each in inputs:
        for passage in _of_input(each, columns, numbers):
            if passage and len(inputs) > 1:  # a title tells one document from the next
                origin = {**_in_document(each), **passage.origin}
                yield passage._replace(title=passage.title or origin["file"], origin=origin)
            else:
                yield passage


def _of_input(
    given: PassagesLike, columns: Columns, numbers: Iterator[int]
) -> Iterator[Passage | None]:
    if isinstance(given, Path) and is_document(given):
        return _of_document(given, columns, numbers)
    if isinstance(given, Path) and (stories := fairytale.question_files(given)):
        return (_of_row(row) for story in stories for row in fairytale.story_rows(story))
    return _of_table(given, columns, numbers)


def _of_document(path: Path, columns: Columns, numbers: Iterator[int]) -> Iterator[Passage | None]:
    for place, text, framing, section, page in read_document(path):
        origin = _in_document(path, section, page)
        for passage in _of_record(Record(place, text), next(numbers), columns, origin):
            yield passage and passage._replace(framing=framing)


def _of_table(
    given: PassagesLike, columns: Columns, numbers: Iterator[int]
) -> Iterator[Passage | None]:
    """Read a table, a data set in its own layout, or plain text."""
    data_set = SourceReader(Rules(name="", splits={}))
    names = [*LAYOUT_NAMES, *columns.chosen.values()]
    records = joined_lines(stream_records(given, "input", names, prose=True))
    for record in map(label_studio.flattened, records):
        layout = layout_of(record.value) if isinstance(record.value, dict) else TABLE
        if layout == TABLE:
            is_text = isinstance(record, Line)
            origin = _in_document(given) if is_text else _other_cells(record, columns)
            yield from _of_record(record, next(numbers), columns, origin)
        elif layout == "SQuAD":
            for row in _squad_rows(record):
                yield from _of_record(row, next(numbers), columns, {})
        else:
            yield from map(_of_row, data_set.rows(record))


def _in_document(path: PassagesLike, section: str = "", page: int | None = None) -> dict[str, Any]:
    return {"file": origin_of(path, "input"), "section": section, "page": page}


def _other_cells(record: Record, columns: Columns) -> dict[str, Any]:
    if not isinstance(record.value, Mapping):
        return {}
    used = columns.names(record, _READ).values()
    return {
        name: cell
        for name, cell in record.value.items()
        if name and name not in used and plain_name(name) not in _REPLACED
    }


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
    if isinstance(row, Drop):
        return None
    return Passage(row.id, row.title, row.paragraph, span, free_answer="" if span else row.answer)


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


def _of_record(
    record: Record, number: int, columns: Columns, origin: Mapping[str, Any]
) -> Iterator[Passage | None]:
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
    passage = Passage(row_id, title, text, None, origin=origin)
    if len(spans) > 1 and "question" not in cells:
        yield from (passage._replace(id=f"{row_id}@{span[0]}", answer=span) for span in spans)
    elif spans:
        yield passage._replace(answer=spans[0], alternatives=tuple(spans[1:]))
    elif rows and isinstance(rows[0], Row):
        yield passage._replace(free_answer=rows[0].answer)
    elif CHUNK.search(text):
        yield passage


def _cells(record: Record, columns: Columns) -> dict[str, Any]:
    """Give a record's cells by role. Plain text is a context alone."""
    if not isinstance(record.value, Mapping):
        if columns.chosen:
            raise QGBenchError(
                f"{record.place}: --column needs a table. Name the file .csv or .tsv."
            )
        return {"context": record.value}
    cells = columns.values(record, _READ)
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
