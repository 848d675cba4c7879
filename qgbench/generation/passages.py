"""What `generate` reads: paragraphs, each with an answer or without."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError, counted, unknown_name
from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.data.recipes import Rules
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.data.sources import fairytale, label_studio
from qgbench.data.sources.dispatch import FIELDS, SourceReader, layout_of
from qgbench.data.sources.flat import COLUMNS, column_for, require_fields
from qgbench.data.sources.squad import objects
from qgbench.generation.documents import html_paragraphs, pdf_paragraphs
from qgbench.generation.prose import HIGHLIGHT, joined_lines, markdown_paragraphs
from qgbench.io.cells import answer_pairs
from qgbench.io.fields import Record, as_id
from qgbench.io.files import StrPath
from qgbench.io.formats import read_records
from qgbench.io.frames import Frame, records_of
from qgbench.text.language import ENGLISH, Language
from qgbench.text.tokens import CHUNK, Span

log = logging.getLogger(__name__)

PassagesLike = StrPath | Iterable[Any] | Frame

_ROLES = ("id", "title", "context", "answer", "answer_start")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef]")  # Thai, Chinese and Japanese
_DOCUMENTS = {
    **dict.fromkeys([".md", ".markdown"], markdown_paragraphs),
    **dict.fromkeys([".html", ".htm", ".xhtml"], html_paragraphs),
    ".pdf": pdf_paragraphs,
}


class Passage(NamedTuple):
    id: str
    title: str
    paragraph: str
    answer: Span | None
    alternatives: tuple[Span, ...] = ()  # other answers to the question that it came with

    def columns(self, language: Language = ENGLISH) -> dict[str, Any]:
        start, end = self.answer or (0, 0)
        return Row(
            self.id, self.title, self.paragraph, "?", self.paragraph[start:end], start
        ).columns(language)


def read_passages(given: PassagesLike, columns: Mapping[str, str]) -> Iterator[Passage]:
    if unknown := columns.keys() - set(_ROLES):
        raise unknown_name("column role", min(unknown), _ROLES)
    origin, empty, left_out = (
        str(given) if isinstance(given, str | os.PathLike) else "input",
        True,
        0,
    )
    for item in _items(given, columns):
        if isinstance(item, Drop) and item.fault:
            raise QGBenchError(f"{item.fault}. Mend the row.")
        if isinstance(item, Row) and (start := item.answer_start) is not None:
            item = Passage(item.id, item.title, item.paragraph, (start, start + len(item.answer)))
        if isinstance(item, Passage):
            empty = False
            yield item
        else:
            left_out += 1
    if left_out:
        log.warning(
            "Left out of %s: %s without an answer that is a span.", origin, counted(left_out, "row")
        )
    if empty:
        raise QGBenchError(f"{origin} has no text to ask about. Give at least one paragraph.")


def _items(given: PassagesLike, columns: Mapping[str, str]) -> Iterator[Passage | Row | Drop]:
    """A data set's layout gives rows, as it does for `prepare`."""
    if not isinstance(given, str | os.PathLike):
        records = records_of([given] if isinstance(given, Mapping) else given, "input")
    elif stories := fairytale.question_files(path := Path(given)):
        yield from chain.from_iterable(map(fairytale.story_rows, stories))
        return
    elif paragraphs := _DOCUMENTS.get(path.suffix.lower()):
        records = paragraphs(path)
    else:
        records = joined_lines(read_records(path, [*FIELDS, *columns.values()], prose=True))
    reader, number = SourceReader(Rules(name="", splits={})), 0
    for record in records:
        record = label_studio.flattened(record) if label_studio.fits(record.value) else record
        if isinstance(record.value, dict) and layout_of(record.value) not in ("table", "SQuAD"):
            yield from reader.rows(record)
            continue
        for part in _flattened(record):
            yield from _passages(part, number := number + 1, columns)


def answer_span(place: str, paragraph: str, answer: Any, start: Any, remedy: str) -> Span:
    row = checked_row(place, "", "", paragraph, "?", answer, start)
    if isinstance(row, Drop):
        raise QGBenchError(f"{row.fault}. {remedy}")
    if row.answer_start is None:
        raise QGBenchError(f"{place}: the answer {answer!r:.60} isn't in the paragraph. {remedy}")
    return row.answer_start, row.answer_start + len(row.answer)


def _highlighted(place: str, text: str) -> tuple[str, list[Span]]:
    """The text without its marks, and the spans that were between them."""
    plain, *parts = (" ".join(part.split()) for part in HIGHLIGHT.split(text))
    if len(parts) % 2 or not all(parts[::2]):
        raise QGBenchError(f"{place}: each answer needs a <hl> on both sides. Add the missing one.")
    spans = []
    for answer, after in zip(parts[::2], parts[1::2], strict=True):
        plain += " " * bool(plain and plain[-1] not in "(“[$" and not _UNSPACED.match(plain[-1]))
        spans.append((len(plain), len(plain) + len(answer)))
        spaced = re.match(r"[^,.;:!?)”%'’]", after) and not _UNSPACED.match(after)
        plain += answer + " " * bool(spaced) + after
    return plain, spans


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


def _passages(
    record: Record, number: int, columns: Mapping[str, str]
) -> Iterator[Passage | Row | Drop]:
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
    spans: dict[Span, None] = {}
    if HIGHLIGHT.search(text):
        text, marked = _highlighted(place, re.sub(r"(?i)^\s*generate question:", "", text))
        spans = dict.fromkeys(marked)
    else:
        pairs = answer_pairs(values.get("answer"), values.get("answer_start"), text)
        # NaN is a blank too.
        pairs = [(a, start) for a, start in pairs if a is not None and a == a and str(a).strip()]
        rows = [checked_row(place, key, title, text, "?", *pair) for pair in pairs]
        yield from (row for row in rows if isinstance(row, Drop))
        found = [
            (r.answer_start, r.answer)
            for r in rows
            if isinstance(r, Row) and r.answer_start is not None
        ]
        spans = dict.fromkeys((start, start + len(answer)) for start, answer in found)
        if rows and not spans:
            yield rows[0]
            return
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
    require_fields(record, fields, ["context", *columns], columns)
    return {role: value[field] for role, field in fields.items() if field}
