"""Gold rows that are given directly: in files of references, or beside the predictions."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.io.columns import Columns
from qgbench.io.fields import Record, find_field, plain_name
from qgbench.io.table import Table, TableLike, read_table
from qgbench.scoring.gold import Gold, digest
from qgbench.scoring.predictions import FLAGS, Predictions
from qgbench.scoring.request import Request

Cell = TypeVar("Cell")

# Some tools keep the answer under one of these names, and the gold question beside it.
_MAYBE_THE_ANSWER = ("gold", "target", "groundtruth")


@dataclass(frozen=True)
class _Rows:
    """The gold rows, to which other tables are joined."""

    size: int
    ids: list[str] | None

    def all_of(self, table: Table, cells: Sequence[Cell]) -> list[list[Cell]]:
        """Give each row's cells: by id where both sides have ids, and otherwise by position."""
        table_ids = table.ids()
        if table_ids and self.ids:
            by_id: dict[str, list[Cell]] = {}
            for row_id, cell in zip(table_ids, cells, strict=True):
                by_id.setdefault(row_id, []).append(cell)
            missing = [row_id for row_id in self.ids if row_id not in by_id]
            if missing:
                lacks = f"lacks {counted(len(missing), 'id')}: {some(missing)}"
                raise QGBenchError(f"{table.origin} {lacks}. Add them.")
            return [by_id[row_id] for row_id in self.ids]
        if not table.filled_size <= self.size <= len(table):
            raise QGBenchError(
                f"{table.origin} has {counted(table.filled_size, 'line')}, and the references "
                f"{self.size:,}. Give one per row, in the same order."
            )
        return [[cell] for cell in cells[: self.size]]

    def one_of(self, table: Table, cells: Sequence[Cell]) -> list[Cell]:
        return [found[0] for found in self.all_of(table, cells)]


def read_references(given: TableLike, field: str | None) -> list[Table]:
    """Read one table of references, or a list of paths to several."""
    if isinstance(given, Iterator):
        given = list(given)
    is_several = isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike)
    parts = given if isinstance(given, list | tuple) and is_several else [given]
    columns = Columns({"reference": field} if field else {}, FLAGS)
    return [read_table(part, "references", columns, headerless=True) for part in parts]


def has_own_references(predictions: Predictions) -> bool:
    """Whether a column holds references. So does "question", in a table with no ids to go by."""
    table = predictions.table
    return bool(table.column("reference") or (table.column("question") and not predictions.ids))


def has_own_passages(predictions: Predictions, request: Request) -> bool:
    """Whether each row has a passage and an answer, beside it or from --sources and --answers."""
    table = predictions.table
    passages = request.sources is not None or table.column("context") or table.column("sentence")
    return bool(passages and (request.answers is not None or table.column("answer")))


def gold_of_references(
    tables: Sequence[Table], request: Request, predicted_ids: list[str] | None
) -> Gold:
    """Make gold rows of references. The first table may also hold answers, contexts and titles."""
    keyed = next(filter(None, (table.ids() for table in tables)), None)
    ids = list(dict.fromkeys(keyed)) if keyed else None  # a repeated id has several references
    size = len(ids) if ids else max(table.filled_size for table in tables)
    if not size:
        raise QGBenchError(f"{tables[0].origin} is empty. Give one reference per row.")
    # References without ids stand in the order of the predictions, and so share their ids.
    shares_ids = not ids and predicted_ids is not None and len(predicted_ids) == size
    rows = _Rows(size, predicted_ids if shares_ids else ids)

    questions = _questions(tables, rows)
    passages = _sources(request, rows)
    answers = _answers(tables[0], request, rows)
    paragraphs = _own_texts(tables[0], "context", rows)
    written = ["\t".join(map(_spaced, texts)) for texts in questions]
    beyond = [*answers, *(paragraphs or ())] if answers else []
    return Gold(
        data=None,
        split=None,
        fingerprint=digest([*written, *map(_spaced, passages or ())]),
        answers_digest=digest(map(_spaced, beyond))[:8] if beyond else None,
        ids=ids or _line_numbers(size),
        has_ids=bool(ids),
        questions=questions,
        titles=_titles(tables[0], rows),
        paragraphs=paragraphs,
        passages=passages,
        answers=answers,
    )


def gold_of_passages(predictions: Predictions, request: Request) -> Gold:
    """Make gold rows that have no references: only a passage and an answer."""
    table = predictions.table
    rows = _Rows(len(table) if table.has_fields else table.filled_size, predictions.ids)
    own = _own_texts(table, "context", rows) or _own_texts(table, "sentence", rows)
    passages = _sources(request, rows) or own or []
    answers = _answers(table, request, rows) or []
    return Gold(
        data=None,
        split=None,
        fingerprint=digest(map(_spaced, [*passages, *answers])),
        ids=rows.ids or _line_numbers(rows.size),
        has_ids=bool(rows.ids),
        questions=[()] * rows.size,
        titles=_titles(table, rows),
        passages=passages,
        answers=answers,
    )


def _questions(tables: Sequence[Table], rows: _Rows) -> list[tuple[str, ...]]:
    """Gather each row's references. A blank in one of several files means one fewer."""
    questions: list[tuple[str, ...]] = [()] * rows.size
    for table in tables:
        for row, lists in enumerate(rows.all_of(table, table.question_lists(_gold_role(table)))):
            questions[row] += tuple(text for texts in lists for text in texts)
    if not all(questions):
        place = rows.one_of(tables[0], tables[0].records)[questions.index(())].place
        raise QGBenchError(f"{place}: the reference is empty. Every row needs one.")
    if sum(map(_is_list_of_words, questions)) > rows.size / 2:
        raise QGBenchError(
            f"{tables[0].origin}: a row's references are single words, as if it were a list of "
            "tokens. Join its words into one string."
        )
    return questions


def _is_list_of_words(texts: Sequence[str]) -> bool:
    # Outside ASCII, a whole question may have no spaces.
    return len(texts) > 2 and all(text.isascii() and " " not in text for text in texts)


def _gold_role(table: Table) -> str:
    """Say whether the gold questions are a table's "reference" or its "question"."""
    if "reference" in table.columns.chosen:
        return "reference"
    reference = table.column("reference")
    question = table.column("question")
    if reference and question and plain_name(reference) in _MAYBE_THE_ANSWER:
        header = Record(table.records[0].place, table.names)
        find_field(header, [reference, question], FLAGS["reference"])  # refuses: either may be
    return "question" if question and not reference else "reference"


def _sources(request: Request, rows: _Rows) -> list[str] | None:
    if request.sources is None:
        return None
    table = read_table(request.sources, "sources", _renaming("sentence"), headerless=True)
    role = "context" if table.column("context") and not table.column("sentence") else "sentence"
    return rows.one_of(table, table.passages(role))


def _answers(own: Table, request: Request, rows: _Rows) -> list[str] | None:
    if request.answers is not None:
        table = read_table(request.answers, "answers", _renaming("answer"), headerless=True)
        return rows.one_of(table, table.answers())
    return rows.one_of(own, own.answers()) if own.column("answer") else None


def _own_texts(table: Table, role: str, rows: _Rows) -> list[str] | None:
    name = table.column(role)
    # A column that has gaps, or numbers for passages, is only something beside the questions.
    if not name or not all(isinstance(row.get(name), str | list) for _, row in table.records):
        return None
    return rows.one_of(table, table.passages(role))


def _titles(table: Table, rows: _Rows) -> list[str] | None:
    name = table.column("title")
    if not name:
        return None
    return rows.one_of(table, [str(row.get(name) or "") for _, row in table.records])


def _renaming(role: str) -> Columns:
    return Columns(flags={role: f"a header that says {role!r}"})


def _line_numbers(size: int) -> list[str]:
    return [str(number) for number in range(1, size + 1)]


def _spaced(text: str) -> str:
    return " ".join(text.split())
