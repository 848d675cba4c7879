"""A flat record: a row of a user's table, or of a data set as Hugging Face stores it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.data.highlights import HIGHLIGHT, marked_span, without_marks
from qgbench.data.rows import UNANSWERABLE, Drop, Row, checked_row
from qgbench.data.sources import quac, subjqa
from qgbench.io.cells import answer_pairs, is_blank, joined_contexts
from qgbench.io.columns import Columns
from qgbench.io.fields import Record, as_id

ROLES = ("id", "title", "context", "question", "answer", "answer_start", "highlighted", "split")
_NO_ANSWER = (subjqa.MARKER, quac.MARKER)


class Answered(NamedTuple):
    """A row's context and its answers, neither of them checked yet."""

    context: Any
    answers: list[tuple[Any, Any]]  # each one's text and offset


def table_rows(
    record: Record, number: int, columns: Columns, every_answer: bool
) -> Iterator[Row | Drop]:
    cells = columns.values(record, ROLES)
    row_id = as_id(cells.get("id")) or f"row-{number}"
    title = as_id(cells.get("title")) or ""
    context, answers = context_and_answers(record.place, cells)
    if not answers:
        yield Drop(row_id, UNANSWERABLE, None, title, context)
    for answer, start in answers if every_answer else answers[:1]:
        yield checked_row(
            record.place, row_id, title, context, cells.get("question"), answer, start
        )


def context_and_answers(place: str, cells: Mapping[str, Any]) -> Answered:
    """Read the answers from marks in the context, or else from their own columns."""
    context = joined_contexts(cells.get("context"))
    # Taking the marks out takes time, so a context over the limit is left to be refused.
    if isinstance(context, str) and len(context) <= MAX_PARAGRAPH and HIGHLIGHT.search(context):
        context, spans = without_marks(place, context)
        return Answered(context, [(context[start:end], start) for start, end in spans])
    pairs = answer_pairs(cells.get("answer"), cells.get("answer_start"), context)
    answers = [(text, start) for text, start in pairs if text not in _NO_ANSWER]
    if not isinstance(context, str):
        return Answered(context, answers)
    marked = cells.get("highlighted")
    if len(answers) == 1 and is_blank(answers[0][1]) and isinstance(marked, str):
        span = marked_span(context, marked)
        if span:
            text = context[slice(*span)] if is_blank(answers[0][0]) else answers[0][0]
            answers = [(text, span[0])]
    return Answered(quac.without_marker(context), answers)


def require_columns(first: Record, columns: Columns) -> None:
    """Refuse a table that lacks a column for a role that it needs."""
    chosen = [role for role, name in columns.chosen.items() if name]
    for role in ("context", "question", *chosen):
        columns.require(first, role)
    cells = columns.values(first, ROLES)
    if "highlighted" not in cells and not HIGHLIGHT.search(str(cells["context"])):
        columns.require(first, "answer")


def unused_columns(first: Record, columns: Columns) -> list[str]:
    used = columns.names(first, ROLES).values()
    return [name for name in first.value if name and name not in used]
