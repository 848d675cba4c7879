"""Tables and notes, and their rendering for a terminal, Markdown or LaTeX."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# tabulate's own escapes leave out | [ ] and *, which LaTeX misreads after a line's end.
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "†": r"\dag{}",
    "±": r"$\pm$",
}  # fmt: skip
_BOLD = {"markdown": "**%s**", "latex": r"\textbf{%s}"}
_STYLES = {
    "table": ("simple", {}),
    "markdown": ("pipe", str.maketrans({mark: f"\\{mark}" for mark in "\\`*_[]<>|&~$#!"})),
    "latex": ("latex_raw", str.maketrans(_LATEX)),
}


class Best(str):
    """A cell that holds its column's best value. It is bold, except in a terminal."""

    best = True


class Link(NamedTuple):
    """A line of links to other pages, each a text and its address."""

    targets: dict[str, str]


def with_best(cells: Sequence[str], values: Sequence[float | None]) -> list[str]:
    """The highest value is the best. Where all are equal, none is."""
    known = {value for value in values if value is not None}
    top = [max(known)] if len(known) > 1 else []
    return [Best(cell) if value in top else cell for cell, value in zip(cells, values, strict=True)]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # these come first, aligned left; the rest hold numbers
    bars: float = 0  # in HTML the numbers are drawn as bars, and this one is the longest


class Heading(NamedTuple):
    text: str
    level: int


Block = Table | Heading | str


def render(blocks: Iterable[Block], style: str = "table") -> str:
    """`style` is "table", "markdown" or "latex". A string is a note between the tables."""
    from tabulate import tabulate

    layout, escapes = _STYLES[style]

    def written(cell: str) -> str:
        text = one_line(cell).translate(escapes)
        return _BOLD.get(style, "%s") % text if isinstance(cell, Best) else text

    def rendered(block: Block) -> str:
        if isinstance(block, Table):
            header, *rows = (list(map(written, row)) for row in (block.header, *block.rows))
            sides = ["left" if at < block.text_columns else "right" for at in range(len(header))]
            return tabulate(rows, header, layout, disable_numparse=True, colalign=sides)
        text, level = block if isinstance(block, Heading) else (block, 0)
        lines = map(one_line, text.split("\n"))
        if style == "markdown":
            return ("#" * level + " ").lstrip() + "  \n".join(x.translate(escapes) for x in lines)
        return "\n".join(f"% {line}" if style == "latex" else line for line in lines)

    return "\n\n".join(map(rendered, blocks))


def one_line(text: str) -> str:
    """Without line breaks, or control characters that a terminal would obey."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
