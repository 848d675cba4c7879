"""What `generate` reads: paragraphs, each with an answer or without."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.data.formats.detect import read_records
from qgbench.data.formats.record import Record, as_id
from qgbench.data.readers.squad import objects
from qgbench.data.readers.table import COLUMNS, answer_pairs, column_for
from qgbench.data.rows import MAX_CHARACTERS, Drop, checked_row
from qgbench.errors import QGBenchError, unknown_name
from qgbench.files import StrPath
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


def read_passages(given: PassagesLike, columns: Mapping[str, str]) -> Iterator[Passage]:
    if unknown := columns.keys() - set(_ROLES):
        raise unknown_name("column role", min(unknown), _ROLES)
    records: Iterator[Record]
    if isinstance(given, str | os.PathLike):
        fields = [*chain(*COLUMNS.values()), "passage", *columns.values()]
        origin, records = str(given), _paragraphs(read_records(Path(given), fields))
    else:
        items = [given] if isinstance(given, Mapping) else given
        origin, records = "input", (Record(f"input[{at}]", item) for at, item in enumerate(items))
    empty = True
    for number, record in enumerate(chain.from_iterable(map(_flattened, records)), 1):
        if passage := _passage(record, number, columns):
            empty = False
            yield passage
    if empty:
        raise QGBenchError(f"{origin} has no text. Give at least one paragraph.")


def _paragraphs(records: Iterable[Record]) -> Iterator[Record]:
    """Join plain text's lines, up to a blank one. Other records pass as they are."""
    lines: list[Record] = []

    def joined() -> Iterator[Record]:
        if lines:
            yield Record(lines[0].place, " ".join(line.value.strip() for line in lines))
            lines.clear()

    for record in records:
        is_line = isinstance(record.value, str) and ", line " in record.place
        if is_line and 0 < len(record.value.strip()) <= _WRAPPED:
            lines.append(record)
        else:
            yield from joined()
            yield Record(record.place, record.value.strip()) if is_line else record
    yield from joined()


def _flattened(record: Record) -> Iterator[Record]:
    """A record per question of a SQuAD article, and one for a paragraph that has none."""
    if not (isinstance(record.value, Mapping) and "paragraphs" in record.value):
        yield record
        return
    for at, paragraph in enumerate(objects(dict(record.value), "paragraphs", record.place), 1):
        place = f"{record.place}, paragraph {at}"
        shared = {"title": record.value.get("title"), "context": paragraph.get("context")}
        answered = [
            qa for qa in objects({"qas": []} | paragraph, "qas", place) if qa.get("answers")
        ]
        for qa in answered or [{}]:
            yield Record(place, shared | {"id": qa.get("id"), "answers": qa.get("answers")})


def _passage(record: Record, number: int, columns: Mapping[str, str]) -> Passage | None:
    place, value = record
    values: dict[str, Any] = {"context": value}
    if isinstance(value, Mapping):
        fields = {role: column_for(record, role, columns) for role in _ROLES}
        if missing := [role for role in ("context", *columns) if not fields[role]]:
            raise QGBenchError(
                f"{place}: there is no {columns.get(missing[0], missing[0])!r} field, only "
                f"{', '.join(map(repr, value))}. Name it with --column {missing[0]}=NAME."
            )
        values = {role: value[field] for role, field in fields.items() if field}
    text, title = values["context"], as_id(values.get("title")) or ""
    key = as_id(values.get("id")) or f"row-{number}"
    if not isinstance(text, str):
        raise QGBenchError(f"{place}: the passage is {text!r:.40}, not text. Give a string.")
    if len(text) > MAX_CHARACTERS:
        raise QGBenchError(
            f"{place}: the paragraph has {len(text):,} characters, and the limit is "
            f"{MAX_CHARACTERS:,}. Split it; in plain text, a blank line does that."
        )
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise QGBenchError(f"{place}: this isn't well-formed text. Save the file as UTF-8.")
    answer, start = [*answer_pairs(values.get("answer"), values.get("answer_start")), (None, None)][
        0
    ]
    if answer is None or answer != answer or not str(answer).strip():  # NaN is pandas's blank
        return Passage(key, title, text, None) if CHUNK.search(text) else None
    row = checked_row(place, key, title, text, "?", answer, start)
    if isinstance(row, Drop):
        raise QGBenchError(f"{row.fault}. Mend the row, or leave its answer blank.")
    return Passage(key, title, text, (row.answer_start, row.answer_start + len(row.answer)))
