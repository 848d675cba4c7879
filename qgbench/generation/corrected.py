"""A file that `generate` wrote, read back as it stands, with whatever a person has corrected."""

import logging
import math
import re
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, counted
from qgbench.data.sources import squad
from qgbench.generation.question import Question
from qgbench.io.cells import (
    answer_pairs,
    as_list,
    is_blank,
    joined_contexts,
    number_as_text,
    unguarded,
)
from qgbench.io.columns import Columns
from qgbench.io.fields import Record, as_id, plain_name
from qgbench.io.table import TableLike, origin_of, stream_records

log = logging.getLogger(__name__)

ROLES = ("id", "title", "context", "answer", "answer_start", "question", "rank")
_ONLY_OURS = {"rank", "distractors"}
_OPTIONS_COLUMN = re.compile(r"(distractor|wrongoption|wronganswer)s?\d*")
_QUIZ_OPENING = re.compile(r"#separator:tab\s*$|::.*::.* \{\s*$")  # Anki's, and GIFT's
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# How spreadsheets save what they took for a date, a time, a long number or a formula.
_REWRITTEN = re.compile(
    rf"\d\d?-{_MONTH}(-\d+)?|{_MONTH}-\d+|\d+([-/.])\d\d?\2\d+( [\d:]+)?|\d\d?:\d\d:00( [AP]M)?"
    r"|\d(\.\d+)?[Ee]\+\d+|#[A-Z/0]+[?!]"
)
_NUMBER = re.compile(r"[$£€]?(\d[\d,]*(?:\.\d+)?)(%?)")


def holds_questions(path: Path) -> bool:
    """Tell a file of ours from a data set, whose gold questions have no rank and no options."""
    try:
        first = next(squad.flat_rows(stream_records(path, "input", prose=True)), None)
    except QGBenchError:  # not a table: reading it for passages will say what it is
        return False
    if first is None:
        return False
    _refuse_finished_quiz(first, str(path))
    if not isinstance(first.value, Mapping):
        return False
    names = {str(name).strip().lower() for name in first.value}
    return "question" in names and bool(names & _ONLY_OURS)


def read_questions(
    given: TableLike, chosen_columns: Mapping[str, str], needs_context: bool = True
) -> Iterator[Question]:
    """Yield a table's questions with their wrong options, and any other fields that they have.

    A row whose question and answer are both cleared counts as deleted.
    """
    columns = Columns(chosen_columns)
    columns.check_roles(ROLES)
    ids: set[str] = set()
    cleared = 0
    rows = squad.flat_rows(stream_records(given, "questions", chosen_columns.values()))
    for number, row in enumerate(rows, 1):
        _refuse_finished_quiz(row, origin_of(given, "questions"))
        question = _question(row, number, columns, needs_context)
        if question is None:
            cleared += 1
            continue
        if question["id"] in ids:  # a copied row, which whatever goes by ids would lose
            others = (f"{question['id']}-{copy}" for copy in count(2))
            question["id"] = next(each for each in others if each not in ids)
        ids.add(question["id"])
        yield question
    if cleared:
        log.info("Left out: %s with no question and no answer.", counted(cleared, "row"))


def _refuse_finished_quiz(row: Record, origin: str) -> None:
    if isinstance(row.value, str) and _QUIZ_OPENING.match(row.value):
        raise QGBenchError(
            f"{origin} is a finished quiz, which has no passages to read. Correct a quiz as a "
            "workbook, CSV or JSON Lines, and give that file to write it in another format."
        )


def _question(row: Record, number: int, columns: Columns, needs_context: bool) -> Question | None:
    place = row.place
    if not isinstance(row.value, Mapping):
        raise QGBenchError(
            f"{place}: this isn't a row of a table. Give one with the columns question and answer."
        )
    names = dict(columns.names(row, ROLES))
    if "answer" not in names and (reference := columns.find(row, "reference")):
        names["answer"] = reference  # as ragas has it
    for role in ("question", "answer", *(["context"] if needs_context else [])):
        if role not in names:
            columns.require(row, role)
    cells = {role: unguarded(row.value[name]) for role, name in names.items()}
    if is_blank(cells["question"]) and is_blank(cells["answer"]):
        return None
    context = joined_contexts(cells.get("context"))
    context = _text(place, "context", context) if needs_context or not is_blank(context) else ""
    answers = answer_pairs(cells["answer"], cells.get("answer_start"), context) or [(None, None)]
    if len({str(text) for text, _ in answers}) > 1:
        raise QGBenchError(f"{place}: there are several answers, and only one fits. Keep one.")
    answer = _text(place, "answer", answers[0][0]).strip()
    start = _whole_number(answers[0][1])
    if start is not None and _was_rewritten(answer, context, start):
        raise QGBenchError(
            f"{place}: a spreadsheet seems to have turned the answer into {answer!r}, where the "
            f"context has {context[start : start + 20]!r}. Type it again in a cell formatted as "
            "text, or clear its answer_start if it is right. Writing .xlsx, not CSV, avoids this."
        )
    question: Question = {
        "id": as_id(cells.get("id")) or f"row-{number}",
        "title": as_id(cells.get("title")) or "",
        "context": context,
        "answer": answer,
        "answer_start": _nearest_place(context, answer, start),
        "question": _text(place, "question", cells["question"]).strip(),
        "rank": _whole_number(cells.get("rank")) or 1,
    }
    for name, cell in row.value.items():
        if _OPTIONS_COLUMN.fullmatch(plain_name(str(name))):
            options = [*question.get("distractors", ()), *_options(place, unguarded(cell), answer)]
            question["distractors"] = list(dict.fromkeys(options))
        elif name not in names.values() and (name or not is_blank(cell)):
            question.setdefault(name, unguarded(cell))
    return question


def _text(place: str, role: str, cell: Any) -> str:
    text = number_as_text(cell)
    if is_blank(text) or not isinstance(text, str):
        raise QGBenchError(f"{place}: the {role} is missing. Write one, or delete the row.")
    return text


def _options(place: str, cell: Any, answer: str) -> list[str]:
    """Read a list of wrong options, or a cell that has one on each line."""
    texts = [_text(place, "option", item) for item in as_list(cell) if not is_blank(item)]
    options = [line.strip() for text in texts for line in text.splitlines() if line.strip()]
    if answer in options:
        raise QGBenchError(
            f"{place}: the answer {answer!r} is among its wrong options too. Take it out there."
        )
    return options


def _whole_number(cell: Any) -> int | None:
    digits = re.fullmatch(r"([0-9]{1,9})(\.0+)?", as_id(cell) or "")
    return int(digits[1]) if digits else None


def _was_rewritten(answer: str, context: str, start: int) -> bool:
    """Whether an answer is a spreadsheet's spelling of what the context has, as 0.5 is of 50%."""
    if not context or context.startswith(answer, start):
        return False
    if _REWRITTEN.fullmatch(answer):
        return answer not in context
    original = _NUMBER.match(context, start)
    if not (original and re.fullmatch(r"\d+(\.\d+)?", answer)):
        return False
    value = float(original[1].replace(",", "")) / (100 if original[2] else 1)
    return math.isclose(value, float(answer))


def _nearest_place(context: str, answer: str, old_start: int | None) -> int | None:
    """Find the answer again, since an edit may have moved it or made it no span at all.

    Whole words come first, so that "19" isn't placed within "1901".
    """
    if old_start is not None and context.startswith(answer, old_start):
        return old_start
    text = re.escape(answer)
    for pattern in (rf"(?<!\w){text}(?!\w)", text):
        if starts := [found.start() for found in re.finditer(pattern, context)]:
            return min(starts, key=lambda start: abs(start - (old_start or 0)))
    return None
