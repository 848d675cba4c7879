"""The columns that `--by` names, from wherever the rows came with them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.data.store import Prepared
from qgbench.io.cells import is_blank
from qgbench.io.fields import Record, as_id, find_field
from qgbench.io.frames import Frame
from qgbench.io.table import Table, read_table
from qgbench.scoring.breakdowns import BREAKDOWNS
from qgbench.scoring.gold import Gold
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.request import Request


def with_own_columns(
    gold: Gold, request: Request, references: Sequence[Table], files: Sequence[Predictions]
) -> Gold:
    """Give each gold row its cell of each column that is named as COLUMN or as FILE:COLUMN."""
    names = [name for name in listed(request.by) if name not in BREAKDOWNS]
    if not names:
        return gold
    predicted = [file.table for file in files]
    columns = [_column(name, gold, request, references, predicted) for name in names]
    cells = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return replace(gold, own_cells=cells)


def _column(
    name: str, gold: Gold, request: Request, references: Sequence[Table], predicted: Sequence[Table]
) -> list[str]:
    """Look in the named file; else in the references, the data and then the predictions."""
    file, _, column = name.rpartition(":")
    if file and Path(file).exists():
        table = read_table(file, "--by")
        if not _field(table, column):
            raise unknown_name(f"column of {file}", column, table.names)
        return _cells(table, column, gold, table.ids())
    if name == "title" and gold.titles:
        return gold.titles
    known = list(BREAKDOWNS)
    for table, ids in _gold_tables(name, gold, request, references):
        if _field(table, name):
            return _cells(table, name, gold, ids)
        known += table.names
    holders = [table for table in predicted if _field(table, name)]
    if not holders:
        known += (each for table in predicted for each in table.names)
        raise QGBenchError(
            f"{unknown_name('breakdown or column', name, dict.fromkeys(known))} For a column of "
            "another table, give --by FILE:COLUMN."
        )
    first, *others = (_cells(table, name, gold, table.ids()) for table in holders)
    if any(cells != first for cells in others):
        raise QGBenchError(
            f"The predictions' files differ in the column {name!r}, and every system needs the "
            f"same parts. Choose one, as in --by {holders[0].origin}:{name}"
        )
    return first


def _gold_tables(
    name: str, gold: Gold, request: Request, references: Sequence[Table]
) -> Iterator[tuple[Table, list[str] | None]]:
    """Yield each table that the gold rows came from, with its rows' ids."""
    yield from ((table, table.ids()) for table in references)
    data = request.data if request.data is not None else gold.data
    if data is None or gold.split is None:
        return
    if isinstance(data, Frame) or (Path(data).is_file() and Path(data).suffix != ".toml"):
        table = read_table(data, "the data")
        column = (request.columns or {}).get("id") or table.column("id")
        rows = enumerate(table.records, 1) if table.has_fields else ()
        yield table, [as_id(row.get(column)) or f"row-{number}" for number, (_, row) in rows]
    elif prepared := Prepared.find(data):
        from qgbench.data.schema import SCHEMA

        columns = ["id", name] if name in SCHEMA.names[1:] else ["id"]
        table = read_table(prepared.rows(gold.split, columns), prepared.name)
        yield table, table.ids()


def _field(table: Table, name: str) -> str | None:
    return find_field(Record(table.origin, table.names), [name], "its exact name")


def _cells(table: Table, name: str, gold: Gold, ids: Sequence[str] | None) -> list[str]:
    """Join a column to the gold rows: by id where both sides have ids, or else by position."""
    field = _field(table, name)
    cells = [
        _text(place, row.get(field) if isinstance(row, Mapping) else None, name)
        for place, row in table.records
    ]
    if not (ids and gold.has_ids):
        if len(cells) != len(gold.ids):
            raise QGBenchError(
                f"{table.origin} has {len(cells):,} rows for the {len(gold.ids):,} of "
                f"{gold.label}. Give it a column of ids, or one row for each."
            )
        return cells
    by_id: dict[str, str] = {}
    for row_id, cell in zip(ids, cells, strict=True):
        if cell and by_id.setdefault(row_id, cell) != cell:
            raise QGBenchError(
                f"{table.origin} has several values of {name!r} for the id {row_id}. Give it one."
            )
    if set(ids).isdisjoint(gold.ids):
        raise QGBenchError(
            f"No id of {table.origin} is one of {gold.label}, whose ids are like {gold.ids[0]}."
        )
    return [by_id.get(row_id, "") for row_id in gold.ids]


def _text(place: str, cell: Any, name: str) -> str:
    if isinstance(cell, list | tuple | Mapping):
        raise QGBenchError(f"{place}: {name!r} holds several values. --by needs one for each row.")
    return "" if is_blank(cell) else as_id(cell) or str(cell)
