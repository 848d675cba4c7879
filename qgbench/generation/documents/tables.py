"""An HTML table as rows whose cells each carry their header."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from qgbench.generation.documents.outline import Block, is_prose

_MOST_COLUMNS = 100  # that merged cells are spread over


def table_blocks(table: Any, text_of: Callable[[Any], str]) -> Iterator[Block]:
    """Give a block for each row of a <table>. `text_of` gives a tag's text."""
    rows = table.find_all("tr")
    grid = _grid(rows, text_of)
    if max(map(len, grid), default=0) < 2:  # a box around some text
        yield from (Block("paragraph", text) for cells in grid for text in cells)
        return
    header_rows = _header_rows(rows, grid)
    caption = text_of(table.caption) if table.caption else ""
    for cells in grid[header_rows:]:
        pairs = []
        for column, text in enumerate(cells):
            above = (header[column] for header in grid[:header_rows] if column < len(header))
            pairs.append((" ".join(dict.fromkeys(filter(None, above))), text))
        filled = [pair for pair in dict.fromkeys(pairs) if any(map(str.isalnum, pair[1]))]
        if len(set(cells)) > 1 and filled:
            yield Block("row", caption, cells=filled)
        elif filled and is_prose(cells[0]):  # one cell across the table
            yield Block("paragraph", cells[0])


def _header_rows(rows: list[Any], grid: list[list[str]]) -> int:
    """Count the rows of <th> at the top. Word's tables have none, but a row of short labels."""
    count = 0
    while count < len(rows) - 1 and not rows[count].find("td"):
        count += 1
    if count or len(rows) < 2 or rows[0].find("th"):
        return count
    are_labels = not any(is_prose(text) or re.search(r"\d", text) for text in grid[0])
    return 1 if are_labels else 0


def _grid(rows: list[Any], text_of: Callable[[Any], str]) -> list[list[str]]:
    """Give the rows' texts, with a merged cell's in every place that it covers."""
    grid = []
    from_above: dict[int, tuple[str, int]] = {}  # by column: a text, and its last row
    for number, row in enumerate(rows):
        covered = {at: text for at, (text, last) in from_above.items() if last >= number}
        column = 0
        for cell in row.find_all(["td", "th"]):
            text = text_of(cell)
            for _ in range(_span(cell, "colspan") if column < _MOST_COLUMNS else 1):
                while column in covered:
                    column += 1
                covered[column] = text
                if column < _MOST_COLUMNS:
                    from_above[column] = text, number + _span(cell, "rowspan") - 1
        grid.append([covered.get(at, "") for at in range(max(covered, default=-1) + 1)])
    return grid


def _span(cell: Any, name: str) -> int:
    value = str(cell.get(name, "")).strip()
    return max(1, int(value)) if re.fullmatch("[0-9]{1,2}", value) else 1
