"""Tables and notes, and their rendering for a terminal, Markdown or LaTeX."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Self

# tabulate's own escapes leave out | [ ] and *, which LaTeX misreads after a line's end.
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "†": r"\dag{}", "‡": r"\ddag{}",
    "±": r"$\pm$",
}  # fmt: skip
_MARKDOWN = {mark: f"\\{mark}" for mark in "\\`*_[]<>|&~$#!"}


class _Style(NamedTuple):
    layout: str  # tabulate's name for it
    escapes: dict[int, str]
    bold: str


_STYLES = {
    "table": _Style("simple", {}, "%s"),
    "markdown": _Style("pipe", str.maketrans(_MARKDOWN), "**%s**"),
    "latex": _Style("latex_raw", str.maketrans(_LATEX), r"\textbf{%s}"),
}


class Best(str):
    """A cell that holds its column's best value. It is bold, except in a terminal."""

    best = True


class LowestFirst(str):
    """The heading of a column whose lowest number is its best, as a page first sorts it."""

    lowest_first = True


class Cell(str):
    """A cell that a page can show with more: a link, a note that opens on request, or as code."""

    address: str | None
    note: str | None
    is_code: bool

    def __new__(
        cls, text: str, address: str | None = None, note: str | None = None, is_code: bool = False
    ) -> Self:
        cell = super().__new__(cls, text)
        cell.address = address
        cell.note = note
        cell.is_code = is_code
        return cell


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # these come first, aligned left; the rest hold numbers
    bars: float = 0  # in HTML the numbers are drawn as bars, and this one is the longest


class Heading(NamedTuple):
    text: str
    level: int


# A string is a note between the tables.
Block = Table | Heading | str


def with_best(
    cells: Sequence[str],
    values: Sequence[float | None],
    better: Literal["higher", "lower"] | None = "higher",
) -> list[str]:
    """Mark the cells with the best value. Where all are equal, none is the best."""
    known = {value for value in values if value is not None}
    if better is None or len(known) < 2:
        return list(cells)
    best = max(known) if better == "higher" else min(known)
    return [
        Best(cell) if value == best else cell for cell, value in zip(cells, values, strict=True)
    ]


def render(blocks: Iterable[Block], style: str = "table") -> str:
    """Write blocks in the style "table", "markdown" or "latex"."""
    parts = (
        _table(block, _STYLES[style]) if isinstance(block, Table) else _note(block, style)
        for block in blocks
    )
    return "\n\n".join(parts)


def one_line(text: str) -> str:
    """Remove line breaks, and the control characters that a terminal would obey."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _table(table: Table, style: _Style) -> str:
    from tabulate import tabulate

    def written(cell: str) -> str:
        text = one_line(cell).translate(style.escapes)
        return style.bold % text if isinstance(cell, Best) else text

    header = [written(cell) for cell in table.header]
    rows = [[written(cell) for cell in row] for row in table.rows]
    sides = ["left" if at < table.text_columns else "right" for at in range(len(header))]
    return tabulate(rows, header, style.layout, disable_numparse=True, colalign=sides)


def _note(block: Heading | str, style: str) -> str:
    text = block.text if isinstance(block, Heading) else block
    lines = [one_line(line) for line in text.split("\n")]
    if style == "latex":
        return "\n".join(f"% {line}" for line in lines)
    if style == "table":
        return "\n".join(lines)
    escaped = "  \n".join(line.translate(_STYLES[style].escapes) for line in lines)
    return f"{'#' * block.level} {escaped}" if isinstance(block, Heading) else escaped
