"""A table of text, and its rendering for a terminal, Markdown or LaTeX."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}",
    "*": "{*}", **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
}  # fmt: skip


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # these come first, aligned left; the rest hold numbers


class Heading(NamedTuple):
    text: str
    level: int


Block = Table | Heading | str


def render(blocks: Iterable[Block], style: str = "table") -> str:
    """`style` is "table", "markdown" or "latex". A string is a note between the tables."""
    table = {"table": _plain, "markdown": _markdown, "latex": _latex}[style]

    def rendered(block: Block) -> str:
        if isinstance(block, Heading):
            return ("#" * block.level + " ") * (style == "markdown") + _note(block.text, style)
        return table(block) if isinstance(block, Table) else _note(block, style)

    return "\n\n".join(map(rendered, blocks))


def one_line(text: str) -> str:
    """Without line breaks, or control characters that a terminal would obey."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _note(text: str, style: str) -> str:
    lines = [one_line(line) for line in text.split("\n")]
    if style == "markdown":
        return "  \n".join(map(_escape_markdown, lines))
    return "\n".join(f"% {line}" if style == "latex" else line for line in lines)


def _padded(table: Table, rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [
            cell.ljust(width) if at < table.text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        for row in rows
    ]


def _cells(table: Table) -> list[list[str]]:
    return [list(map(one_line, row)) for row in (table.header, *table.rows)]


def _plain(table: Table) -> str:
    header, *rows = _padded(table, _cells(table))
    rule = ["-" * len(cell) for cell in header]
    return "\n".join("  ".join(row).rstrip() for row in (header, rule, *rows))


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", text)


def _markdown(table: Table) -> str:
    header, *rows = _padded(table, [list(map(_escape_markdown, row)) for row in _cells(table)])
    rule = [
        "-" * len(cell) if at < table.text_columns else "-" * (len(cell) - 1) + ":"
        for at, cell in enumerate(header)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _latex(table: Table) -> str:
    escapes = str.maketrans(_LATEX)
    cells = [[cell.translate(escapes) for cell in row] for row in _cells(table)]
    header, *rows = (" & ".join(row) + r" \\" for row in _padded(table, cells))
    columns = ("l" * table.text_columns).ljust(len(table.header), "r")
    begin, end = rf"\begin{{tabular}}{{{columns}}}", r"\end{tabular}"
    return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", end])
