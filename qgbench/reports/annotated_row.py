"""One prepared row, with its annotations aligned under its tokens."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from qgbench.reports.tables import one_line

_COLOURS = {"pos": "cyan", "entity": "magenta", "root": "green", "type": "yellow"}
_LABEL_WIDTH = 14


def row_lines(row: Mapping[str, Any], width: int) -> Iterator[str]:
    """Give lines with ANSI colours. The answer is in brackets too, for where colour is lost."""
    yield _labelled("id", row["id"])
    if row["title"]:
        yield _labelled("title", row["title"])
    yield _labelled("answer", row["answer"])
    start = row["answer_token_start"] or 0
    end = row["answer_token_end"] or 0
    tokens = list(row["passage_tokens"])
    if end:
        tokens[start] = f"[{tokens[start]}"
        tokens[end - 1] += "]"
    entities = ["" if label == "O" else label for label in row["passage_ner"] or ()]
    passage = {"passage": tokens, "pos": row["passage_pos"], "entity": entities}
    yield from _aligned(passage | _roots(row, "passage"), range(start, end), width)
    question = {"question": row["question_tokens"], "pos": row["question_pos"]}
    yield from _aligned(question | _roots(row, "question"), range(0), width)
    yield ""
    if not end:
        yield "The answer isn't a span of the passage, so there is no mask."
        return
    yield _labelled("masked", " ".join(row["masked_tokens"]))
    if row["entities"]:
        table = (f"{entity['placeholder']} = {entity['text']}" for entity in row["entities"])
        yield _labelled("placeholders", "; ".join(table))
        for part in ("passage", "answer", "question"):
            yield _labelled(f"  {part}", " ".join(row[f"{part}_placeholders"]))


def _roots(row: Mapping[str, Any], side: str) -> dict[str, list[str]]:
    if row[f"{side}_roots"] is None:
        return {}
    pairs = zip(row[f"{side}_roots"], row[f"{side}_types"], strict=True)
    return {"root": [root if kind else "" for root, kind in pairs], "type": row[f"{side}_types"]}


def _labelled(label: str, text: str) -> str:
    return click.style(label.ljust(_LABEL_WIDTH), dim=True) + one_line(text)


def _aligned(layers: Mapping[str, Sequence[str]], answer: range, width: int) -> Iterator[str]:
    """Write each layer's cells under their tokens, in as many bands as the width needs."""
    layers = {name: cells for name, cells in layers.items() if cells}  # only English is tagged
    widths = [max(map(_width, cells)) + 1 for cells in zip(*layers.values(), strict=True)]
    first = 0
    while first < len(widths):
        last = first + 1
        while last < len(widths) and _LABEL_WIDTH + sum(widths[first : last + 1]) <= width:
            last += 1
        yield ""
        for name, cells in layers.items():
            if any(cells[first:last]):
                line = "".join(
                    click.style(one_line(cells[at]), fg=_COLOURS.get(name), bold=at in answer)
                    + " " * (widths[at] - _width(cells[at]))
                    for at in range(first, last)
                )
                yield click.style(name.ljust(_LABEL_WIDTH), dim=True) + line
        first = last


def _width(text: str) -> int:
    """Count terminal cells: East Asian characters and emoji take two, combining marks none."""
    visible = (c for c in one_line(text) if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
