"""A flat record: a row of a user's table, or of SQuAD as Hugging Face stores it."""

import logging
from collections.abc import Iterator, Mapping

from qgbench.base.errors import QGBenchError, some
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.data.sources.subjqa import MARKER
from qgbench.io.cells import answer_pairs
from qgbench.io.fields import Record, as_id, find_field, plain_name

log = logging.getLogger(__name__)

COLUMNS = {
    "id": ("id", "qid", "question_id"),
    "title": ("title",),
    "context": ("context", "paragraph"),
    "question": ("question",),
    "answer": ("answer", "answers", "answer_text", "answers.text"),
    "answer_start": ("answer_start", "answer_offset", "answers.answer_start"),
}
_REQUIRED = ("context", "question", "answer")


def table_rows(
    record: Record, number: int, mapping: Mapping[str, str], every_answer: bool
) -> Iterator[Row | Drop]:
    fields = {role: column_for(record, role, mapping) for role in {**COLUMNS, **mapping}}
    if number == 1:
        require_fields(record, fields, [*_REQUIRED, *mapping], mapping)
        if unused := [name for name in record.value if name and name not in fields.values()]:
            splits = [name for name in unused if plain_name(name) == "split"]
            hint = f" To keep its own splits, pass --column split={splits[0]}." if splits else ""
            log.warning(
                "%s: these columns aren't used: %s.%s", record.place, some(unused, 12), hint
            )
    values = {role: field and record.value[field] for role, field in fields.items()}
    row_id, title = as_id(values["id"]) or f"row-{number}", as_id(values["title"]) or ""
    context, question = values["context"], values["question"]
    answers = answer_pairs(values["answer"], values["answer_start"], context)
    if not (answers := [pair for pair in answers if pair[0] != MARKER]):
        yield Drop(row_id, "unanswerable", None, title, context)
    for answer, start in answers if every_answer else answers[:1]:
        yield checked_row(record.place, row_id, title, context, question, answer, start)


def require_fields(
    record: Record, fields: Mapping[str, str | None], roles: list[str], mapping: Mapping[str, str]
) -> None:
    if missing := [role for role in roles if not fields[role]]:
        raise QGBenchError(
            f"{record.place}: there is no {mapping.get(missing[0], missing[0])!r} field, only "
            f"{', '.join(map(repr, record.value))}. Name it with --column {missing[0]}=NAME."
        )


def column_for(record: Record, role: str, mapping: Mapping[str, str]) -> str | None:
    option = f"--column {role}=NAME"
    if role in mapping:
        return find_field(record, [mapping[role]], option)
    # Beside a paragraph, "passage" is a part of it, as in our own files.
    others = [["passage"]] if role == "context" else []
    return next(
        filter(None, (find_field(record, n, option) for n in [COLUMNS[role], *others])), None
    )
