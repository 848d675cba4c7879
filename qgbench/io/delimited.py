"""Records from CSV and TSV, whatever the separator, with the header found by its names.

`csv.Sniffer` can't tell a title from the header, and splits a lone column of questions at a letter.
"""

import csv
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.io.fields import Record, plain_name
from qgbench.io.streams import lines

_TITLE_LINES = 20


class Header(NamedTuple):
    line: int
    separator: str
    spaced: bool  # a space follows each separator, as in "id, question"
    known: int  # how many of its names are fields that we look for


def find_header(text: IO[str], path: Path, fields: Collection[str], usual: str) -> Header | None:
    """Spreadsheets put titles above the header, so take the early line with most known names."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE))
    headers = [
        Header(
            number,
            separator,
            spaced=line.count(separator + " ") == line.count(separator) > 0,
            known=len({plain_name(cell) for cell in line.split(separator)} & {*fields}),
        )
        for number, line in enumerate(islice(lines(text, path), _TITLE_LINES), 1)
        if len(line) < 1 << 14
        for separator in sorted(usual + ",\t;|", key=line.count, reverse=True)
    ]
    text.seek(0)
    return max((h for h in headers if h.known), key=lambda h: h.known, default=None)


def delimited_records(text: IO[str], path: Path, header: Header) -> Iterator[Record]:
    quoted = True
    if header.separator == "\t":  # TSV is as often written with no quoting at all
        try:
            quoted = all(
                "\t" not in cell or "\n" not in cell
                for record in _records(text, path, header, quoted)
                for cell in record.value.values()
            )
        except QGBenchError:
            quoted = False
        text.seek(0)
    return _records(text, path, header, quoted)


def _records(text: IO[str], path: Path, header: Header, quoted: bool) -> Iterator[Record]:
    rows = csv.reader(
        islice(lines(text, path), header.line - 1, None),
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=header.spaced,
        strict=True,
    )
    line = header.line
    try:
        names = [name.strip() for name in next(rows)]
        while names and not names[-1]:
            names.pop()
        if repeated := {name for name in names if name and names.count(name) > 1}:
            raise QGBenchError(
                f"{path}, line {line}: two columns are named {min(repeated)!r}. Rename one."
            )
        line = header.line + rows.line_num
        for cells in rows:
            # With one column, a quoted empty cell is a row; a blank line never is.
            filled = any(map(str.strip, cells)) or len(cells) == len(names) == 1
            if filled and [cell.strip() for cell in cells] != names:
                if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
                    raise csv.Error(f"{len(cells)} cells under {len(names)} column names")
                yield Record(f"{path}, line {line}", dict(zip(names, cells, strict=False)))
            line = header.line + rows.line_num
    except csv.Error as error:
        raise QGBenchError(
            f"{path}, line {line}: {error}. Give each row one cell per column, and put double "
            f"quotes around text that holds {header.separator!r}, a quote or a line break."
        ) from None


def as_text(cell: str) -> str:
    """For writing: a spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
