"""Predictions, references, sentences or answers as records, from a file or from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.base.limits import question_too_long
from qgbench.io.fields import Record, as_id, find_field
from qgbench.io.files import StrPath
from qgbench.io.formats import read_records
from qgbench.io.frames import Frame, records_of
from qgbench.io.streams import all_rows

Given = StrPath | Iterable[Any] | Frame

_ID_FIELDS = ("id", "qid", "question_id")


@dataclass(frozen=True)
class GivenRows:
    origin: str
    records: list[Record]  # never empty
    from_file: bool
    keys: list[str] | None = None  # of a mapping from id to text, whose values are the records
    renamed: list[str] | None = None  # ids that replace the records' own

    @property
    def has_fields(self) -> bool:
        return not self.keys and isinstance(self.records[0].value, Mapping)

    def field(self, *names: str) -> str | None:
        """The first of `names` that it has."""
        found = (find_field(self.records[0], [name], "a rename") for name in names)
        return next(filter(None, found), None) if self.has_fields else None

    def cells(self, field: str) -> list[Record]:
        for place, value in self.records:
            if not isinstance(value, Mapping) or field not in value:
                raise QGBenchError(f"{place}: the field {field!r} is missing. Every row needs it.")
        return [Record(place, value[field]) for place, value in self.records]

    def ids(self) -> list[str] | None:
        if self.renamed:
            return self.renamed
        objects = (r for r in self.records if self.has_fields and isinstance(r.value, Mapping))
        fields = (
            find_field(record, [name], "a rename") for record in objects for name in _ID_FIELDS
        )
        if not (field := next(filter(None, fields), None)):
            return self.keys
        for place, value in (cells := self.cells(field)):
            if as_id(value) is None:
                raise QGBenchError(f"{place}: {value!r:.40} isn't an id. Give its row's.")
        return [as_id(value) or "" for _, value in cells]


def read_given(given: Given, role: str, fields: Sequence[str], bare: bool = False) -> GivenRows:
    """`fields` tell a header from a line of text, and a record from a mapping of ids."""
    origin, fields, from_file = role, [*_ID_FIELDS, *fields], isinstance(given, str | os.PathLike)
    if isinstance(given, str | os.PathLike):
        origin = "standard input" if str(given) == "-" else str(given)
        records = all_rows(read_records(Path(given), fields, headerless=bare), origin)
    else:
        records = list(records_of([given] if isinstance(given, Mapping) else given, origin))
    if not records or records[0].value == {}:
        raise QGBenchError(f"{origin} is empty. Give one item for each row.")
    table, value = GivenRows(origin, records, from_file), records[0].value
    lone = len(records) == 1 and table.has_fields and from_file
    if isinstance(given, Mapping) or (lone and not table.field(*fields)):
        pairs = (given if isinstance(given, Mapping) else value).items()
        records = [Record(f"{origin}, id {key}", text) for key, text in pairs]
        return GivenRows(origin, records, from_file, [as_id(key) or str(key) for key, _ in pairs])
    return table


def checked_text(place: str, text: Any) -> str:
    if not isinstance(text, str):
        shown = "null" if text is None else f"{text!r:.40}"
        remedy = (
            "Join its words into one string."
            if isinstance(text, list)
            else 'Give one string, or "".'
        )
        raise QGBenchError(f"{place}: the question is {shown}, not text. {remedy}")
    if fault := question_too_long(text):
        raise QGBenchError(f"{place}: {fault}. Cut runaway output short.")
    # Half of a surrogate pair, as a cut-off emoji leaves, can't be written or printed.
    return text if text.isascii() else text.encode(errors="replace").decode()


def without_padding(texts: list[str], size: int = 0) -> list[str]:
    """Editors leave blank lines at the end of a file. At least `size` texts stay."""
    filled = next((at for at in range(len(texts), size, -1) if texts[at - 1].strip()), size)
    return texts[:filled]
