"""A reviewed table of questions in another format. It loads no model."""

import logging
from collections.abc import Mapping
from pathlib import Path

from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError, counted, some, unknown_name
from qgbench.generation.corrected import ROLES, read_questions
from qgbench.generation.question import Question
from qgbench.generation.writers import WRITERS, format_for, write_file
from qgbench.io.cells import is_blank
from qgbench.io.files import StrPath, claiming
from qgbench.io.table import TableLike, origin_of

log = logging.getLogger(__name__)

_NEED_CONTEXTS = ("squad", "ragas", "ragas-csv")
_QUIZZES = ("gift", "anki")
# What `generate` adds for the reviewer. Any other column may hold a person's work.
_FOR_REVIEW = {*ROLES, *"distractors file section page answer_kind qa_consistency f1".split()}


@checked
def export(
    questions: TableLike,
    out: StrPath,
    *,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> int:
    """Write a table of questions and answers to the new file `out`, and give their number.

    `format` is gift, anki, squad, ragas, jsonl or csv, and by default follows the suffix.
    """
    if format and format not in WRITERS:
        raise unknown_name("format", format, WRITERS)
    path = Path(out)
    style = format_for(path, format)
    with claiming(path):
        rows = list(read_questions(questions, columns or {}, style in _NEED_CONTEXTS))
        if not rows:
            raise QGBenchError(f"{origin_of(questions, 'The table')} has no question. Add one.")
        write_file(rows, style, path)
    _tell_what_does_not_fit(rows, style)
    return len(rows)


def _tell_what_does_not_fit(rows: list[Question], style: str) -> None:
    if style in _QUIZZES:
        filled = (name for row in rows for name, cell in row.items() if not is_blank(cell))
        if others := [name for name in dict.fromkeys(filled) if name not in _FOR_REVIEW]:
            log.warning("A quiz has no place for these columns: %s.", some([*map(repr, others)]))
    if style == "squad" and (free := [row["id"] for row in rows if row["answer_start"] is None]):
        log.warning(
            "answer_start is null for %s whose answer isn't in its context: %s. An extractive "
            "reader can't train on such a row.",
            counted(len(free), "row"),
            some(free),
        )
