"""CSV and TSV, whatever the separator, with the header found by its names.

`csv.Sniffer` can't tell a title from the header, and splits a lone column of questions at a letter.
"""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.io.fields import Record
from qgbench.io.formats.file import File
from qgbench.io.formats.header import TITLE_ROWS, column_names, no_header
from qgbench.io.streams import lines

_SUFFIXES = (".csv", ".tsv")
_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 1 << 14


class _Header(NamedTuple):
    line: int
    separator: str
    spaced: bool  # a space follows each separator, as in "id, question"
    known: int  # how many of its names are ones that we look for


def fits(file: File) -> bool:
    header = _find_header(file)
    if file.suffix in _SUFFIXES:
        return bool(header) or not file.headerless
    if not header or (file.prose and header.line > 1):
        return False
    return header.known > 1


def records(file: File) -> Iterator[Record]:
    header = _find_header(file)
    if not header and file.start.strip():
        raise no_header(file.path, file.start)
    if not header:  # the file is empty
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE))
    with file.text() as text:
        quoted = header.separator != "\t" or _is_quoted_tsv(text, file.path, header)
        text.seek(0)
        yield from _records(text, file.path, header, quoted)


def _find_header(file: File) -> _Header | None:
    """Take the early line, and the separator, that give the most known names."""
    usual = "\t" if file.suffix == ".tsv" else ","
    candidates = []
    for number, line in enumerate(islice(io.StringIO(file.start, newline=""), TITLE_ROWS), 1):
        if len(line) >= _LONGEST_HEADER:
            continue
        for separator in sorted(usual + _SEPARATORS, key=line.count, reverse=True):
            spaced = line.count(separator + " ") == line.count(separator) > 0
            if known := file.count_known(line.split(separator)):
                candidates.append(_Header(number, separator, spaced, known))
    return max(candidates, key=lambda header: header.known, default=None)


def _is_quoted_tsv(text: IO[str], path: Path, header: _Header) -> bool:
    """TSV is often written with no quoting. Read as quoted, it then fails or swallows rows."""
    try:
        return not any(
            "\t" in cell and "\n" in cell
            for record in _records(text, path, header, quoted=True)
            for cell in record.value.values()
        )
    except QGBenchError:
        return False


def _records(text: IO[str], path: Path, header: _Header, quoted: bool) -> Iterator[Record]:
    rows = csv.reader(
        islice(lines(text, path), header.line - 1, None),
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=header.spaced,
        strict=True,
    )
    line = header.line
    try:
        names = column_names(next(rows), f"{path}, line {line}")
        line = header.line + rows.line_num
        for cells in rows:
            if _is_row(cells, names):
                if len(cells) < len(names) or any(cell.strip() for cell in cells[len(names) :]):
                    raise csv.Error(f"{len(cells)} cells under {len(names)} column names")
                yield Record(f"{path}, line {line}", dict(zip(names, cells, strict=False)))
            line = header.line + rows.line_num
    except csv.Error as error:
        raise QGBenchError(
            f"{path}, line {line}: {error}. Give each row one cell per column, and put double "
            f"quotes around text that holds {header.separator!r}, a quote or a line break."
        ) from None


def _is_row(cells: list[str], names: list[str]) -> bool:
    """Whether the cells are data, and neither blank nor the header again."""
    stripped = [cell.strip() for cell in cells]
    # With one column, a quoted empty cell is a row. A blank line has no cells, and never is.
    is_filled = any(stripped) or len(cells) == len(names) == 1
    return is_filled and stripped != names
