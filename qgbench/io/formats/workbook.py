"""Excel and OpenDocument workbooks. Cells are read as text, as those of CSV are."""

import datetime
import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from qgbench.base import limits
from qgbench.base.errors import QGBenchError, some
from qgbench.io.archives import open_zip
from qgbench.io.columns import split_named
from qgbench.io.fields import Line, Record
from qgbench.io.formats.file import File
from qgbench.io.formats.header import TITLE_ROWS, column_names, no_header

_ZIP_MARK = b"PK\x03\x04"
_XLS_MARK = b"\xd0\xcf\x11\xe0"


class _Sheet(NamedTuple):
    name: str
    rows: list[list[str]]
    header: int  # the index of the early row with the most known names
    known: int  # how many it has


def fits(file: File) -> bool:
    """Any archive fits, so that one which isn't a workbook is refused here."""
    return file.first_bytes.startswith((_ZIP_MARK, _XLS_MARK)) or file.suffix in (".tar", ".tgz")


def records(file: File) -> Iterator[Record]:
    """Read the sheet that holds the table, or a sheet for each split if they are so named."""
    sheets = _filled_sheets(file)
    if not sheets:
        return
    most_known = max(sheet.known for sheet in sheets)
    if not most_known:
        yield from _lines(file, sheets)
        return
    tables = [sheet for sheet in sheets if sheet.known == most_known]
    if len(tables) == 1:
        yield from _table_records(file, tables[0])
        return
    if not all(split_named(sheet.name) for sheet in tables):
        raise QGBenchError(
            f"{file.path} has a table on each of the sheets {some([s.name for s in tables])}. "
            "Save the one that you mean as a file of its own."
        )
    for sheet in tables:
        for place, row in _table_records(file, sheet):
            yield Record(place, {"split": sheet.name, **row})


def _filled_sheets(file: File) -> list[_Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    data = file.stream.read(limits.MAX_PIPED_BYTES + 1)
    if len(data) > limits.MAX_PIPED_BYTES:
        raise QGBenchError(
            f"{file.path} is over the limit of {limits.MAX_PIPED_BYTES:,} bytes for a workbook. "
            "Save it as CSV."
        )
    unreadable = QGBenchError(
        f"{file.path} is an archive, or a workbook that is damaged or has a password. Give JSON, "
        "JSON Lines, CSV, TSV, Parquet or Excel, plain or gzipped."
    )
    if data.startswith(_ZIP_MARK):
        with open_zip(file.path, io.BytesIO(data)):  # which holds it to the limits of an archive
            pass
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        grids = {name: book.get_sheet_by_name(name).to_python(False) for name in shown}
    except (CalamineError, OSError, ValueError):
        raise unreadable from None
    return [_sheet(file, name, grid) for name, grid in grids.items() if grid]


def _sheet(file: File, name: str, grid: list[list[Any]]) -> _Sheet:
    rows = [[_as_typed(cell) for cell in row] for row in grid]
    counts = [file.count_known(row) for row in rows[:TITLE_ROWS]]
    return _Sheet(name, rows, counts.index(max(counts)), max(counts))


def _as_typed(cell: Any) -> str:
    """Spell a cell as a person would have typed it: a workbook stores 1931 as 1931.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"  # a spreadsheet's own precision
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)


def _table_records(file: File, sheet: _Sheet) -> Iterator[Record]:
    place = f"{file.path}, sheet {sheet.name!r}, row"
    header = sheet.rows[sheet.header]
    names = column_names(header, f"{place} {sheet.header + 1}")
    is_one_column = sum(map(bool, names)) == 1  # then an empty cell is an empty text
    for number, cells in enumerate(sheet.rows[sheet.header + 1 :], sheet.header + 2):
        if cells != header and (is_one_column or any(cell.strip() for cell in cells)):
            row = {name: cell for name, cell in zip(names, cells, strict=False) if name}
            yield Record(f"{place} {number}", row)


def _lines(file: File, sheets: list[_Sheet]) -> Iterator[Record]:
    """Read a lone column with no header, where the caller allows that."""
    rows = sheets[0].rows
    if not file.headerless or len(sheets) > 1 or len(rows[0]) > 1:
        raise no_header(file.path, " ".join(rows[0]))
    for number, (cell,) in enumerate(rows, 1):
        yield Line(f"{file.path}, row {number}", cell)
