"""A flat record: a row of a user's table, or of SQuAD as Hugging Face stores it."""

from collections.abc import Iterator, Mapping
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.io.fields import Record, as_id, find_field

COLUMNS = {
    "id": ("id", "qid", "question_id"),
    "title": ("title",),
    "context": ("context", "paragraph"),
    "question": ("question",),
    "answer": ("answer", "answers", "answer_text"),
    "answer_start": ("answer_start", "answer_offset"),
}
_REQUIRED = ("context", "question", "answer")


def table_rows(
    record: Record, number: int, mapping: Mapping[str, str], every_answer: bool
) -> Iterator[Row | Drop]:
    fields = {role: column_for(record, role, mapping) for role in COLUMNS}
    missing = [role for role in (*_REQUIRED, *mapping) if not fields[role]]
    if missing and number == 1:
        raise QGBenchError(
            f"{record.place}: there is no {mapping.get(missing[0], missing[0])!r} field, only "
            f"{', '.join(map(repr, record.value))}. Name it with --column {missing[0]}=NAME."
        )
    values = {role: field and record.value[field] for role, field in fields.items()}
    row_id, title = as_id(values["id"]) or f"row-{number}", as_id(values["title"]) or ""
    answers = answer_pairs(values["answer"], values["answer_start"])
    if not answers:
        yield Drop(row_id, "unanswerable", title=title)
    for answer, start in answers if every_answer else answers[:1]:
        context, question = values["context"], values["question"]
        yield checked_row(record.place, row_id, title, context, question, answer, start)


def column_for(record: Record, role: str, mapping: Mapping[str, str]) -> str | None:
    option = f"--column {role}=NAME"
    if role in mapping:
        return find_field(record, [mapping[role]], option)
    field = find_field(record, COLUMNS[role], option)
    # Beside a paragraph, "passage" is a part of it, as in our own files.
    return field or (find_field(record, ["passage"], option) if role == "context" else None)


def answer_pairs(answer: Any, start: Any) -> list[tuple[Any, Any]]:
    """(text, offset) pairs from one answer, a list of answers, or a struct of lists."""
    if isinstance(answer, dict):
        answer, start = answer.get("text"), answer.get("answer_start", start)
    if not isinstance(answer, list):
        return [(answer, start)]
    starts = (start if isinstance(start, list) else [start]) + [None] * len(answer)
    return [
        (item.get("text"), item.get("answer_start")) if isinstance(item, dict) else (item, at)
        for item, at in zip(answer, starts, strict=False)
    ]
