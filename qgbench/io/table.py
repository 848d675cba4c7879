"""The one way in: a file, a folder of shards, a frame or a list becomes typed columns by role."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.io.cells import answer_text, as_list, passage_text, question_text
from qgbench.io.columns import KNOWN_NAMES, Columns, MissingColumn
from qgbench.io.fields import Line, Record, as_id, plain_name
from qgbench.io.files import StrPath
from qgbench.io.formats import read_records
from qgbench.io.frames import Frame, records_of
from qgbench.io.streams import all_rows

TableLike = StrPath | Iterable[Any] | Frame


@dataclass(frozen=True)
class Table:
    """A table that is held whole. Each typed column has one item for each record.

    Lines of text, a list of strings and a mapping from id to text have no fields. Their one
    column plays whichever role is asked for.
    """

    origin: str
    records: list[Record]  # never empty
    from_file: bool
    columns: Columns = field(default_factory=Columns)
    keys: list[str] | None = None  # of a mapping from id to text, whose values are the records

    def __len__(self) -> int:
        return len(self.records)

    @property
    def has_fields(self) -> bool:
        return self.keys is None and isinstance(self.records[0].value, Mapping)

    @cached_property
    def names(self) -> list[str]:
        """The names of its columns, in order."""
        if not self.has_fields:
            return []
        rows = (value for _, value in self.records if isinstance(value, Mapping))
        return list(dict.fromkeys(name for row in rows for name in row))

    @property
    def filled_size(self) -> int:
        """The number of rows, without the blank lines that editors leave at the end of a file."""
        size = len(self.records)
        while size and _is_blank_line(self.records[size - 1]):
            size -= 1
        return size

    def choosing(self, **chosen: str) -> "Table":
        """Give the same table with columns chosen by role, as in `choosing(reference="gold")`."""
        return replace(
            self, columns=replace(self.columns, chosen={**self.columns.chosen, **chosen})
        )

    def column(self, role: str) -> str | None:
        """Name the column that plays `role`, if there is one."""
        return self.columns.find(self._header(role), role)

    def cells(self, role: str) -> list[Record]:
        """Give a role's cells as they are, each with its place."""
        if not self.has_fields:
            if role in self.columns.chosen:
                name = self.columns.chosen[role]
                raise MissingColumn(f"{self.origin} has no fields, so {name!r} can't be chosen.")
            return self.records
        name = self.columns.require(self._header(role), role)
        for place, row in self.records:
            if not isinstance(row, Mapping) or name not in row:
                raise QGBenchError(f"{place}: the field {name!r} is missing. Every row needs it.")
        return [Record(place, row[name]) for place, row in self.records]

    def ids(self) -> list[str] | None:
        """Give each row's id, or None if the rows have only their order."""
        if not self.column("id"):
            return self.keys
        ids = []
        for place, cell in self.cells("id"):
            row_id = as_id(cell)
            if row_id is None:
                raise QGBenchError(f"{place}: {cell!r:.40} isn't an id. Give its row's.")
            ids.append(row_id)
        return ids

    def questions(self, role: str) -> list[str]:
        """Give one question for each row, which may be empty."""
        return [question_text(place, cell) for place, cell in self.cells(role)]

    def question_lists(self, role: str) -> list[tuple[str, ...]]:
        """Give each row's questions, where a cell may hold a list. Blank ones are left out."""
        lists = []
        for cell in self.cells(role):
            items = [cell.value] if isinstance(cell, Line) else as_list(cell.value)
            texts = (question_text(cell.place, item) for item in items)
            lists.append(tuple(text for text in texts if text.strip()))
        return lists

    def passages(self, role: str = "context") -> list[str]:
        """Give each row's context or sentence. A list of contexts is joined."""
        return [passage_text(place, cell) for place, cell in self.cells(role)]

    def answers(self) -> list[str]:
        """Give each row's first answer, or "" where it has none."""
        return [answer_text(place, cell) for place, cell in self.cells("answer")]

    def _header(self, role: str) -> Record:
        names = self.names
        if role == "reference" and role not in self.columns.chosen:
            # Prepared data has a column of that name, which is usually null throughout.
            names = [name for name in names if self._is_filled(name)]
        return Record(self.records[0].place, names)

    def _is_filled(self, name: str) -> bool:
        return any(isinstance(row, Mapping) and row.get(name) for _, row in self.records)


def read_table(
    given: TableLike, label: str, columns: Columns | None = None, *, headerless: bool = False
) -> Table:
    """Read a whole table. `label` stands for it in messages, unless it has a path.

    With `headerless`, a CSV file or a sheet that has no header is read as lines of text.
    """
    columns = columns or Columns()
    origin = origin_of(given, label)
    from_file = isinstance(given, str | os.PathLike)
    if isinstance(given, Mapping) and not isinstance(given, Frame):
        return _keyed_table(origin, next(records_of([given], label)).value, from_file, columns)
    chosen_names = list(columns.chosen.values())
    records = all_rows(stream_records(given, label, chosen_names, headerless=headerless), origin)
    if not records:
        raise _empty(origin)
    if from_file and len(records) == 1 and _maps_ids_to_texts(records[0].value, chosen_names):
        return _keyed_table(origin, records[0].value, from_file, columns)
    return Table(origin, records, from_file, columns)


def stream_records(
    given: TableLike,
    label: str,
    names: Iterable[str] = (),
    *,
    prose: bool = False,
    headerless: bool = False,
) -> Iterator[Record]:
    """Give a table's records one at a time. The options are those of `read_records`."""
    if isinstance(given, str | os.PathLike):
        return read_records(Path(given), names, prose=prose, headerless=headerless)
    return records_of(given, label)


def origin_of(given: TableLike, label: str) -> str:
    """Say what to call a table in messages."""
    if not isinstance(given, str | os.PathLike):
        return label
    return "standard input" if str(given) == "-" else str(given)


def _maps_ids_to_texts(value: Any, chosen_names: list[str]) -> bool:
    """Tell a file's only object from a table of one row: none of its keys names a column."""
    if not isinstance(value, Mapping):
        return False
    known = {plain_name(name) for name in (*KNOWN_NAMES, *chosen_names)}
    return not any(plain_name(key) in known for key in value)


def _keyed_table(origin: str, texts: Mapping[str, Any], from_file: bool, columns: Columns) -> Table:
    if not texts:
        raise _empty(origin)
    records = [Record(f"{origin}, id {key}", text) for key, text in texts.items()]
    return Table(origin, records, from_file, columns, [as_id(key) or key for key in texts])


def _is_blank_line(record: Record) -> bool:
    return isinstance(record, Line) and not record.value.strip()


def _empty(origin: str) -> QGBenchError:
    return QGBenchError(f"{origin} is empty. Give one item for each row.")
