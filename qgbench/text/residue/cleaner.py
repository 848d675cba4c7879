"""Clean one question, or all the questions of a file, and say what was removed."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from qgbench.base.errors import QGBenchError
from qgbench.text.question_marks import first_question_end
from qgbench.text.residue import chat, columns, marks, wrappers

# From the outside in. Each is named as the output names it.
_IN_A_TEXT: list[tuple[str, Callable[[str], str]]] = [
    ("colour codes", marks.without_colour_codes),
    ("JSON or brackets", wrappers.without_json),
    ("the prompt", marks.without_prompt),
    ("reasoning", marks.without_reasoning),
    ("special tokens", marks.without_special_tokens),
    ("piece marks", marks.without_piece_marks),
    ("HTML escapes", marks.without_html_escapes),
    ("a code fence", wrappers.without_fence),
    ("tags", wrappers.without_tags),
    ("JSON or brackets", wrappers.without_embedded_json),
    ("quotes", wrappers.without_quotes),
    ("other lines", marks.without_escaped_breaks),
    ("other lines", chat.without_other_lines),
    ("a preamble", chat.without_preamble),
    ("a label", chat.without_label),
    ("an answer", chat.without_bracketed_answer),
    ("a closing remark", chat.without_closing_remark),
    ("Markdown", wrappers.without_markdown),
]
_IN_A_FILE: list[tuple[str, Callable[[Sequence[str]], Sequence[str]]]] = [
    ("piece marks", columns.without_byte_marks),
    ("piece marks", columns.without_word_pieces),
    ("ids or numbers", columns.without_ids),
    ("a label", columns.without_shared_prefix),
    ("an answer", columns.without_answers),
]
_MOST_LAYERS = 20  # keeps the time linear, whatever the input
# Most questions are only words and these marks, of which no residue is made but "Question - ".
_PLAIN = re.compile(r"(?![\w ]{1,30} - )[^\W\d_]++(?:[ ,'’$%/-][^\W_]*+)*+[.?]?")


class Cleaned(NamedTuple):
    """Texts without their residue, and the rows (from 0) that had each kind of it."""

    texts: list[str]
    rows_by_kind: dict[str, list[int]]

    @property
    def rows(self) -> list[int]:
        """The rows that were changed."""
        return sorted(set().union(*self.rows_by_kind.values()))


def clean_question(text: str) -> str:
    """Remove the residue around one question. The result is empty if no question is left."""
    try:
        return _clean(text)[0]
    except wrappers.TwoQuestions:
        return ""


def first_question(reply: str) -> str:
    """Clean the reply of a model that may run on, and keep its first question, on one line."""
    question = clean_question(reply).strip()
    end = first_question_end(question)
    question = question[:end] if end else question.partition("\n")[0]
    return " ".join(clean_question(question).split())


def clean_questions(texts: Sequence[str]) -> Cleaned:
    """Remove the residue from a file's questions. A clean question is returned as it is."""
    cleaned = list(texts)
    rows_by_kind: dict[str, set[int]] = defaultdict(set)
    has_columns = columns.has_columns(texts)

    def clean_row(row: int) -> None:
        try:
            if has_columns and "\t" in cleaned[row]:
                cleaned[row] = wrappers.likeliest_question(cleaned[row].split("\t"))
                rows_by_kind["columns of ids or scores"].add(row)
            cleaned[row], kinds = _clean(cleaned[row])
        except wrappers.TwoQuestions:
            raise QGBenchError(
                f"Row {row + 1:,} has two questions: {texts[row]!r:.80}. Give the file a header, "
                "and name the column with --field."
            ) from None
        for kind in kinds:
            rows_by_kind[kind].add(row)

    for row in range(len(cleaned)):
        clean_row(row)
    for kind, remove in _IN_A_FILE:
        for row, text in enumerate(remove(cleaned)):
            if text != cleaned[row]:
                cleaned[row] = text.strip()
                rows_by_kind[kind].add(row)
                clean_row(row)
    return Cleaned(cleaned, {kind: sorted(rows) for kind, rows in rows_by_kind.items()})


def _clean(text: str) -> tuple[str, list[str]]:
    """Remove one layer of residue after another. Give what is left, and the layers' kinds."""
    kinds: list[str] = []
    remaining = text.strip()
    while len(kinds) < _MOST_LAYERS and not _PLAIN.fullmatch(remaining):
        for kind, remove in _IN_A_TEXT:
            inner = remove(remaining).strip()
            if inner != remaining:
                kinds.append(kind)
                remaining = inner
                break
        else:
            break
    return (remaining if kinds else text), kinds
