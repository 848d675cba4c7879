"""What `generate` reads: paragraphs, each with an answer or without."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.data.sources.flat import COLUMNS, answer_pairs, column_for
from qgbench.data.sources.squad import objects
from qgbench.io.fields import Line, Record, as_id
from qgbench.io.files import StrPath
from qgbench.io.formats import read_records
from qgbench.text.tokens import CHUNK, Span

PassagesLike = StrPath | Iterable[str | Mapping[str, Any]]

# Wrapped text has shorter lines than this, so a longer one is a whole paragraph.
_WRAPPED = 200
_ROLES = ("id", "title", "context", "answer", "answer_start")


class Passage(NamedTuple):
    id: str
    title: str
    paragraph: str
    answer: Span | None
    alternatives: tuple[Span, ...] = ()  # other answers to the question that it came with

    def columns(self) -> dict[str, Any]:
        start, end = self.answer or (0, 0)
        return Row(
            self.id, self.title, self.paragraph, "?", self.paragraph[start:end], start
        ).columns()


def read_passages(given: PassagesLike, columns: Mapping[str, str]) -> Iterator[Passage]:
    if unknown := columns.keys() - set(_ROLES):
        raise unknown_name("column role", min(unknown), _ROLES)
    records: Iterator[Record]
    if isinstance(given, str | os.PathLike):
        fields = [*chain(*COLUMNS.values()), "passage", *columns.values()]
        origin, records = str(given), _paragraphs(read_records(Path(given), fields, prose=True))
    else:
        items: Iterable[Any] = [given] if isinstance(given, Mapping) else given
        if hasattr(given, "to_dict") and hasattr(given, "columns"):  # a DataFrame
            items = given.to_dict("records")
        origin, records = "input", (Record(f"input[{at}]", item) for at, item in enumerate(items))
    empty = True
    for number, record in enumerate(chain.from_iterable(map(_flattened, records)), 1):
        for passage in _passages(record, number, columns):
            empty = False
            yield passage
    if empty:
        raise QGBenchError(f"{origin} has no text. Give at least one paragraph.")


def answer_span(place: str, paragraph: str, answer: Any, start: Any, remedy: str) -> Span:
    row = checked_row(place, "", "", paragraph, "?", answer, start)
    if isinstance(row, Drop):
        raise QGBenchError(f"{row.fault}. {remedy}")
    return row.answer_start, row.answer_start + len(row.answer)


def _paragraphs(records: Iterable[Record]) -> Iterator[Record]:
    """Join plain text's lines, up to a blank one. Other records pass as they are."""

    def is_wrapped(record: Record) -> bool:
        return isinstance(record, Line) and 0 < len(record.value.strip()) <= _WRAPPED

    for wrapped, run in groupby(records, is_wrapped):
        if wrapped:
            lines = list(islice(run, MAX_PARAGRAPH))  # any more are refused below
            yield Record(lines[0].place, " ".join(line.value.strip() for line in lines))
            continue
        for record in run:
            if not isinstance(record, Line):
                yield record
            elif text := record.value.strip():
                yield Record(record.place, text)


def _flattened(record: Record, title: Any = None) -> Iterator[Record]:
    """A record per question of SQuAD's layout, and one for a paragraph that has none."""
    place, value = record
    if isinstance(value, dict) and "paragraphs" in value:
        for at, paragraph in enumerate(objects(value, "paragraphs", place), 1):
            inner = Record(f"{place}, paragraph {at}", {"qas": []} | paragraph)
            yield from _flattened(inner, value.get("title"))
    elif isinstance(value, dict) and "qas" in value:
        shared = {
            "title": value.get("title", title),
            "context": value.get("context"),
            "question": "",
        }
        for qa in [qa for qa in objects(value, "qas", place) if qa.get("answers")] or [{}]:
            yield Record(place, shared | {"id": qa.get("id"), "answers": qa.get("answers")})
    else:
        yield record


def _passages(record: Record, number: int, columns: Mapping[str, str]) -> Iterator[Passage]:
    place, values = record.place, _values(record, columns)
    text, title = values["context"], as_id(values.get("title")) or ""
    key = as_id(values.get("id")) or f"row-{number}"
    if not isinstance(text, str):
        raise QGBenchError(f"{place}: the passage is {text!r:.40}, not text. Give a string.")
    if len(text) > MAX_PARAGRAPH:
        raise QGBenchError(
            f"{place}: the paragraph is over the limit of {MAX_PARAGRAPH:,} characters. "
            "Split it; in plain text, a blank line does that."
        )
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise QGBenchError(f"{place}: this isn't well-formed text. Save the file as UTF-8.")
    spans = dict.fromkeys(
        answer_span(place, text, answer, start, "Mend the row, or leave its answer blank.")
        for answer, start in answer_pairs(values.get("answer"), values.get("answer_start"))
        if answer is not None and answer == answer and str(answer).strip()  # NaN is a blank too
    )
    if len(spans) > 1 and "question" not in values:
        yield from (Passage(f"{key}@{span[0]}", title, text, span) for span in spans)
    elif spans:
        first, *others = spans
        yield Passage(key, title, text, first, tuple(others))
    elif CHUNK.search(text):
        yield Passage(key, title, text, None)


def _values(record: Record, columns: Mapping[str, str]) -> dict[str, Any]:
    place, value = record
    if not isinstance(value, Mapping):
        if columns:
            raise QGBenchError(f"{place}: --column needs a table. Name the file .csv or .tsv.")
        return {"context": value}
    fields = {role: column_for(record, role, columns) for role in COLUMNS}
    if missing := [role for role in ("context", *columns) if not fields[role]]:
        raise QGBenchError(
            f"{place}: there is no {columns.get(missing[0], missing[0])!r} field, only "
            f"{', '.join(map(repr, value))}. Name it with --column {missing[0]}=NAME."
        )
    return {role: value[field] for role, field in fields.items() if field}
