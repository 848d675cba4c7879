"""A table as question-answer pairs: one to a row, lists of them, or lmqg's lines."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError
from qgbench.io.cells import (
    answer_pairs,
    answer_text,
    as_list,
    is_blank,
    passage_text,
    question_text,
    unguarded,
)
from qgbench.io.fields import Record, as_id, plain_name
from qgbench.io.table import Table
from qgbench.metrics.sets import Pair

_LMQG_PAIR = re.compile(r"question:(.*?), answer:(.*)", re.S)
_LMQG_COLUMN = "questionsanswers"


class Asked(NamedTuple):
    """The pairs of one row, and what tells their paragraph. With neither, it is the row's place."""

    place: str
    pairs: list[Pair]
    paragraph: str = ""
    id: str | None = None
    title: str = ""


def read_pairs(table: Table) -> list[Asked]:
    """Read every row. One without a question and an answer stands for a paragraph with no pair."""
    size = len(table)
    no_ids: Sequence[str | None] = [None] * size
    if not table.has_fields:
        rows = zip(table.records, table.keys or no_ids, strict=True)
        return [Asked(line.place, _of_line(*line), id=row_id) for line, row_id in rows]
    has_context = table.column("context")
    if not (has_context or table.column("id")):
        table.cells("context")  # which refuses, and lists the columns that there are
    paragraphs = _paragraphs(table) if has_context else [""] * size
    ids = no_ids if has_context else table.ids() or no_ids
    titles = [as_id(unguarded(cell)) or "" for cell in _optional(table, "title")]
    places = [record.place for record in table.records]
    return list(map(Asked, places, _pairs(table), paragraphs, ids, titles))


def _paragraphs(table: Table) -> list[str]:
    paragraphs = []
    for place, cell in table.cells("context"):
        if is_blank(cell):
            raise QGBenchError(f"{place}: the context is missing. Give each pair its paragraph.")
        paragraphs.append(passage_text(place, unguarded(cell)))
    return paragraphs


def _pairs(table: Table) -> list[list[Pair]]:
    role = "prediction" if table.column("prediction") else "question"
    if not table.column("answer") and table.column("reference") and role == "question":
        table = table.choosing(answer=table.column("reference") or "")  # as ragas has it
    lines = next((name for name in table.names if plain_name(name) == _LMQG_COLUMN), None)
    if role == "prediction" and not table.column("answer"):
        return [_of_line(*cell) for cell in table.cells(role)]
    if lines and role == "question":
        return [_of_line(*cell) for cell in table.choosing(question=lines).cells(role)]
    if not table.column("answer"):
        raise QGBenchError(f"{table.origin} has no answers. Name their column 'answer'.")
    starts = _optional(table, "answer_start")
    return list(map(_of_cells, table.cells(role), table.cells("answer"), starts))


def _optional(table: Table, role: str) -> list[Any]:
    name = table.column(role)
    return [row.get(name) if isinstance(row, dict) else None for _, row in table.records]


def _of_cells(question: Record, answer: Record, start: Any) -> list[Pair]:
    """A lone question takes its row's first answer. A list of them has an answer for each."""
    place = question.place
    questions = as_list(unguarded(question.value))
    answers = answer_pairs(unguarded(answer.value), start)
    if len(questions) == 1:
        answers = answers[:1] or [(None, None)]
    if len(questions) != len(answers):
        raise QGBenchError(
            f"{place}: there are {len(questions)} questions and {len(answers)} answers. "
            "Give each question one."
        )
    pairs = [_pair(place, text, *own) for text, own in zip(questions, answers, strict=True)]
    return [pair for pair in pairs if pair.question or pair.answer]


def _pair(place: str, question: Any, answer: Any, start: Any = None) -> Pair:
    offset = as_id(start) or ""
    return Pair(
        "" if is_blank(question) else question_text(place, question).strip(),
        "" if is_blank(answer) else answer_text(place, [answer]).strip(),
        int(offset) if re.fullmatch(r"[0-9]{1,9}", offset) else None,
    )


def _of_line(place: str, line: Any) -> list[Pair]:
    """A part that isn't of lmqg's form is a pair without an answer, which scores nothing."""
    if is_blank(line):
        return []
    parts = passage_text(place, line).strip().split(" | ")
    found = [(_LMQG_PAIR.fullmatch(part), part) for part in parts]
    return [_pair(place, *pair.groups()) if pair else Pair(part, "") for pair, part in found]
