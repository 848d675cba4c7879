"""Reading predictions: a table in any of its forms, a run's folder or a leaderboard entry's."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.base.limits import question_too_long
from qgbench.data.sources import squad
from qgbench.io.cells import question_text
from qgbench.io.columns import Columns
from qgbench.io.fields import Record, as_id, find_field, plain_name
from qgbench.io.table import Table, TableLike, read_table
from qgbench.scoring.makers import Maker, open_folder
from qgbench.text.residue import clean_question

FLAGS = {"prediction": "--field NAME", "reference": "--reference-field NAME"}
# Beside a column of one of these names, "question" is the gold question.
_PLAINLY_PREDICTIONS = ("prediction", "generatedquestion")
_LIKE_A_PREDICTION = re.compile(r"pred|generat|hyp|output|response|\bgen\b", re.IGNORECASE)
_CHOSEN_ANSWER = re.compile(r"@[\w-]+(#\d+)?\s*$")


@dataclass(frozen=True)
class Predictions:
    """One file's questions, as they were written."""

    table: Table
    texts: list[str]
    ids: list[str] | None  # without them, the texts are in data set order
    field: str | None = None  # the column that holds them
    field_was_chosen: bool = False  # by the user
    maker: Maker | None = None  # for a run or an entry
    # Where rows have a rank: each id's questions after its first, and the table as it stood.
    further: Mapping[str, list[str]] | None = None
    unranked: "Predictions | None" = None
    holds_sets: bool = False  # then it has no texts, and `scoring.sets` reads its table

    @property
    def origin(self) -> str:
        return self.table.origin


def read_predictions(given: TableLike, field: str | None = None) -> Predictions:
    """Read one set of predictions. `field` names their column."""
    return read_several([given], field)[0]


def read_several(
    several: Sequence[TableLike],
    field: str | None,
    reference_field: str | None = None,
    sets: bool | None = False,
) -> list[Predictions]:
    """Read each set of predictions. `field` is for those that have it, and one at least must.

    `sets` says whether they are sets of pairs. With None, they are if any says so.
    """
    chosen = {"prediction": field, "reference": reference_field}
    columns = Columns({role: name for role, name in chosen.items() if name}, FLAGS)
    opened = [_open(given, columns) for given in several]
    if field and not any(table.column("prediction") for table, _ in opened):
        with_fields = [table for table, _ in opened if table.has_fields] or [opened[0][0]]
        with_fields[0].cells("prediction")  # which refuses, and lists the columns that there are
    if sets or (sets is None and any(_says_sets(*each) for each in opened)):
        return [
            Predictions(_with_own_choice(table), [], None, maker=maker, holds_sets=True)
            for table, maker in opened
        ]
    for table, maker in opened:
        if maker and maker.sets:
            raise QGBenchError(
                f"{table.origin} holds sets of pairs. Leave out the options for single questions."
            )
    return [replace(_from_table(table), maker=maker) for table, maker in opened]


def _open(given: TableLike, columns: Columns) -> tuple[Table, Maker | None]:
    maker = None
    if isinstance(given, str | os.PathLike) and Path(given).is_dir():
        given, maker = open_folder(Path(given))
    return with_flat_rows(read_table(given, "predictions", columns)), maker


def with_flat_rows(table: Table) -> Table:
    """Give a table in SQuAD's layout a row for each question."""
    if not table.has_fields or "paragraphs" not in table.records[0].value:
        return table
    return replace(table, records=list(squad.flat_rows(table.records)) or table.records)


def _says_sets(table: Table, maker: Maker | None) -> bool:
    """An entry states it. `generate` marks an answer that it chose with @ in the row's id."""
    if maker:
        return maker.sets
    names = {plain_name(name): name for name in table.names}
    if not {"id", "context", "question"} <= names.keys() or names.keys() & _PLAINLY_PREDICTIONS:
        return False
    rows = (row for _, row in table.records if isinstance(row, Mapping))
    return any(_CHOSEN_ANSWER.search(str(row.get(names["id"]))) for row in rows)


def _with_own_choice(table: Table) -> Table:
    """Forget the chosen field in a table that lacks it, since it is for another."""
    if "prediction" in table.columns.chosen and table.column("prediction"):
        return table
    others = {role: name for role, name in table.columns.chosen.items() if role != "prediction"}
    return replace(table, columns=Columns(others, FLAGS))


def _from_table(table: Table) -> Predictions:
    table = _with_own_choice(table)
    was_chosen = "prediction" in table.columns.chosen
    if not table.has_fields:
        return Predictions(table, _texts(table), table.ids())
    field = table.column("prediction") if was_chosen else _usual_field(table)
    table = table.choosing(prediction=field or "")
    ids = table.ids()
    predictions = Predictions(table, _texts(table), ids, field, was_chosen)
    return _by_rank(predictions, ids) if ids and table.column("rank") else predictions


def _texts(table: Table) -> list[str]:
    """Give each row's text. The limit on a question's length doesn't count its residue."""
    texts = []
    for place, cell in table.cells("prediction"):
        if isinstance(cell, str) and question_too_long(cell):
            question_text(place, clean_question(cell))
            texts.append(cell.encode(errors="replace").decode())
        else:
            texts.append(question_text(place, cell))
    return texts


def _usual_field(table: Table) -> str:
    """Find the predictions' column. It is "question" only if no other could be meant."""
    header = Record(table.records[0].place, table.names)
    usual = Columns(flags=FLAGS).find(header, "prediction")
    question = table.column("question")
    if usual and (not question or plain_name(usual) in _PLAINLY_PREDICTIONS):
        return usual
    if not question:
        return table.columns.require(header, "prediction")
    rivals = [usual] if usual else list(filter(_LIKE_A_PREDICTION.search, table.names))
    return find_field(header, [question, *rivals], FLAGS["prediction"]) or question


def _by_rank(flat: Predictions, ids: Sequence[str]) -> Predictions:
    """Gather each answer's questions. They share an id, to which `generate` adds #2, #3, ..."""
    rank_field = flat.table.column("rank")
    rows_by_rank: dict[str, dict[int, int]] = {}
    for row, (row_id, record) in enumerate(zip(ids, flat.table.records, strict=True)):
        rank = as_id(record.value.get(rank_field)) or ""
        ranked = rows_by_rank.setdefault(row_id.removesuffix(f"#{rank}"), {})
        if not re.fullmatch(r"\d{1,9}", rank) or int(rank) in ranked:
            return flat  # it is some other kind of rank, or an id really is repeated
        ranked[int(rank)] = row
    if list(rows_by_rank) == ids:
        return flat

    id_field = flat.table.column("id")
    records = []
    texts = []
    further = {}
    for row_id, ranked in rows_by_rank.items():
        first, *rest = (ranked[rank] for rank in sorted(ranked))
        place, cells = flat.table.records[first]
        records.append(Record(place, {**cells, id_field: row_id}))
        texts.append(flat.texts[first])
        further[row_id] = [flat.texts[row] for row in rest]
    table = replace(flat.table, records=records)
    return replace(
        flat, table=table, texts=texts, ids=list(further), further=further, unranked=flat
    )
