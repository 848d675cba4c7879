"""The rows of source files, with each record sent to the reader that its fields call for."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, some
from qgbench.data.rows import Drop, Row
from qgbench.data.sources import (
    fairytale,
    flat,
    hotpot,
    label_studio,
    marco,
    mrqa,
    quac,
    squad,
    subjqa,
)
from qgbench.io.columns import Columns, split_named
from qgbench.io.fields import Record, as_id
from qgbench.io.formats import read_records
from qgbench.store.prepared import Rules

log = logging.getLogger(__name__)

# The names by which a header is told, besides the usual ones.
LAYOUT_NAMES = (*marco.FIELDS, *subjqa.FIELDS)
TABLE = "table"
# The first that fits is taken. A record that none fits is a row of a plain table.
_LAYOUTS = {
    "MS MARCO": marco.fits,
    "HotpotQA": hotpot.fits,
    "SubjQA": subjqa.fits,
    "MRQA": mrqa.fits,
    "QuAC": quac.fits,
    "SQuAD": squad.fits,
}


def layout_of(value: dict[str, Any]) -> str:
    return next((name for name, fits in _LAYOUTS.items() if fits(value)), TABLE)


class SourceReader:
    """Turns the records of one source into rows, and numbers them."""

    def __init__(self, rules: Rules, every_answer: bool = False, quiet: bool = False) -> None:
        self._rules = rules
        self._columns = Columns(rules.columns)
        self._every_answer = every_answer
        self._quiet = quiet  # for a first look, after which the source is read again
        self._number = 0
        self._answered: set[str] = set()

    def rows(self, record: Record) -> Iterator[Row | Drop]:
        if not isinstance(record.value, dict):
            raise QGBenchError(
                f"{record.place}: expected a record with a context, a question and an answer, "
                f"not {record.value!r:.40}. Give SQuAD JSON, or a table with a header."
            )
        self._number += 1
        record = label_studio.flattened(record)
        layout = layout_of(record.value)
        if self._number == 1:
            self._check_columns(record, layout)
        rows = self._rows_in(layout, record)
        split = as_id(self._columns.values(record, ["split"]).get("split"))
        return (replace(row, split=split) if split else row for row in rows)

    def _rows_in(self, layout: str, record: Record) -> Iterable[Row | Drop]:
        match layout:
            case "SQuAD":
                return squad.article_rows(record, self._number, self._every_answer)
            case "MS MARCO":
                marco.require_version(record, self._rules.marco_version)
                fuzzy = self._rules.answer_match == "fuzzy"
                keep = self._rules.non_spans == "keep"
                return [marco.query_row(record, self._number, fuzzy, keep)]
            case "HotpotQA":
                return [hotpot.question_row(record, self._number)]
            case "SubjQA":
                return [subjqa.annotation_row(record, self._answered)]
            case "MRQA":
                return mrqa.context_rows(record, self._number)
            case "QuAC":
                return quac.dialogue_rows(record, self._number)
            case _:
                return flat.table_rows(record, self._number, self._columns, self._every_answer)

    def _check_columns(self, record: Record, layout: str) -> None:
        if layout == TABLE:
            flat.require_columns(record, self._columns)
            unused = flat.unused_columns(record, self._columns)
            if unused and not self._quiet:
                log.warning("%s: these columns aren't used: %s.", record.place, some(unused, 12))
            return
        idle = [role for role in self._columns.chosen if role != "split"]
        if idle and not self._quiet:
            log.warning(
                "%s is in %s's layout, so --column %s has no effect.",
                record.place,
                layout,
                some(idle),
            )


def read_rows(
    paths: Sequence[Path], rules: Rules, every_answer: bool = False, quiet: bool = False
) -> Iterator[Row | Drop]:
    """Stream the rows of a source, each of whose paths is a file or a folder of shards."""
    reader = SourceReader(rules, every_answer, quiet)
    for path in paths:
        for row in _rows_of(path, reader, rules.columns):
            if isinstance(row, Row) and row.answer_start is None and rules.non_spans == "drop":
                yield Drop(row.id, row.note or "", None, row.title, row.paragraph, row.split)
            else:
                yield row


def names_its_splits(path: Path, columns: Mapping[str, str]) -> bool:
    """Whether a data file says which split each row is in, by a column or by its parts' names."""
    if "split" in columns:
        return bool(columns["split"])
    if stories := fairytale.question_files(path):
        return len(stories) > 1 and all(split_named(story.parent.name) for story in stories)
    for record in _records(path, columns):
        is_row = isinstance(record.value, dict)
        return is_row and bool(Columns(columns).find(label_studio.flattened(record), "split"))
    return False


def _rows_of(path: Path, reader: SourceReader, columns: Mapping[str, str]) -> Iterator[Row | Drop]:
    if stories := fairytale.question_files(path):
        for story in stories:
            yield from fairytale.story_rows(story)
    else:
        for record in _records(path, columns):
            yield from reader.rows(record)


def _records(path: Path, columns: Mapping[str, str]) -> Iterator[Record]:
    return read_records(path, [*LAYOUT_NAMES, *columns.values()])
