"""A file that `generate` wrote, read back as it stands, with whatever a person has corrected."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.data.sources import squad
from qgbench.generation.question import Question
from qgbench.io.cells import answer_pairs, as_list, is_blank, number_as_text, unguarded
from qgbench.io.columns import Columns
from qgbench.io.fields import Record, as_id
from qgbench.io.table import stream_records

_ROLES = ("id", "title", "context", "answer", "answer_start", "question", "rank")
_ONLY_OURS = {"rank", "distractors"}
_QUIZ_OPENING = re.compile(r"#separator:tab\s*$|::.*::.* \{\s*$")  # Anki's, and GIFT's


def holds_questions(path: Path) -> bool:
    """Tell a file of ours from a data set, whose gold questions have no rank and no options."""
    try:
        first = next(_rows(path), None)
    except QGBenchError:  # not a table: reading it for passages will say what it is
        return False
    if first is None:
        return False
    if isinstance(first.value, str) and _QUIZ_OPENING.match(first.value):
        raise QGBenchError(
            f"{path} is a finished quiz, which has no passages to read. Correct a quiz as CSV or "
            "JSON Lines, and give that file to write it in another format."
        )
    if not isinstance(first.value, Mapping):
        return False
    names = {str(name).strip().lower() for name in first.value}
    return "question" in names and bool(names & _ONLY_OURS)


def read_questions(path: Path, chosen_columns: Mapping[str, str]) -> Iterator[Question]:
    """Yield the file's questions with their wrong options, and any other fields that they have."""
    columns = Columns(chosen_columns)
    columns.check_roles(_ROLES)
    for number, row in enumerate(_rows(path), 1):
        yield _question(row, number, columns)


def _rows(path: Path) -> Iterator[Record]:
    """Yield a table's rows, or a flat row for each question in SQuAD's layout."""
    for record in stream_records(path, "input", prose=True):
        if not (isinstance(record.value, Mapping) and "paragraphs" in record.value):
            yield record
            continue
        for place, paragraph in squad.paragraphs_of(record):
            shared = {"title": record.value.get("title"), "context": paragraph.get("context")}
            for qa in squad.objects(paragraph, "qas", place):
                yield Record(place, shared | qa)


def _question(row: Record, number: int, columns: Columns) -> Question:
    place = row.place
    if not isinstance(row.value, Mapping):
        raise QGBenchError(f"{place}: this isn't a row with a question. Mend it, or delete it.")
    cells = {role: unguarded(cell) for role, cell in columns.values(row, _ROLES).items()}
    context = _text(place, "context", cells.get("context"))
    answers = answer_pairs(cells.get("answer"), cells.get("answer_start"), context)
    given_answer, start = answers[0] if answers else (None, None)
    answer = _text(place, "answer", given_answer)
    question: Question = {
        "id": as_id(cells.get("id")) or f"row-{number}",
        "title": as_id(cells.get("title")) or "",
        "context": context,
        "answer": answer,
        "answer_start": _nearest_place(context, answer, _whole_number(start, 0)),
        "question": _text(place, "question", cells.get("question")),
        "rank": _whole_number(cells.get("rank"), 1),
    }
    taken = {columns.find(row, role) for role in _ROLES}
    for name, cell in row.value.items():
        if str(name).strip().lower() == "distractors":
            question["distractors"] = _options(place, unguarded(cell))
        elif name not in taken:
            question.setdefault(name, unguarded(cell))
    return question


def _text(place: str, role: str, cell: Any) -> str:
    text = str(cell) if type(cell) is int else number_as_text(cell)
    if is_blank(text) or not isinstance(text, str):
        raise QGBenchError(f"{place}: the {role} is missing. Write one, or delete the row.")
    return text


def _options(place: str, cell: Any) -> list[str]:
    """Read a list of wrong options, or a cell that has one on each line."""
    texts = [_text(place, "option", item) for item in as_list(cell) if not is_blank(item)]
    return [line.strip() for text in texts for line in text.splitlines() if line.strip()]


def _whole_number(cell: Any, default: int) -> int:
    digits = as_id(cell) or ""
    return int(digits) if re.fullmatch(r"[0-9]{1,9}", digits) else default


def _nearest_place(context: str, answer: str, old_start: int) -> int | None:
    """Find the answer again, since an edit may have moved it or made it no span at all."""
    if context.startswith(answer, old_start):
        return old_start
    starts = [found.start() for found in re.finditer(re.escape(answer), context)]
    return min(starts, key=lambda start: abs(start - old_start), default=None)
