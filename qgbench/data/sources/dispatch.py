"""The rows of source files, with each record sent to the reader that its fields call for."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, some
from qgbench.data.recipes import Rules
from qgbench.data.rows import Drop, Row
from qgbench.data.sources import fairytale, flat, hotpot, label_studio, marco, mrqa, squad, subjqa
from qgbench.io.fields import Record, as_id, find_field
from qgbench.io.formats import read_records

log = logging.getLogger(__name__)

FIELDS = [*chain(*flat.COLUMNS.values()), "passage", *marco.FIELDS, *subjqa.FIELDS]


def layout_of(value: dict[str, Any]) -> str:
    if "paragraphs" in value:
        return "SQuAD"
    if "passages" in value and "query" in value:
        return "MS MARCO"
    if "supporting_facts" in value and isinstance(value.get("context"), list | dict):
        return "HotpotQA"
    if subjqa.fits(value):
        return "SubjQA"
    return "MRQA" if mrqa.fits(value) else "SQuAD" if "qas" in value else "table"


class SourceReader:
    def __init__(self, rules: Rules, every_answer: bool = False) -> None:
        self._rules, self._every_answer = rules, every_answer
        self._number, self._answered = 0, set[str]()

    def rows(self, record: Record) -> Iterator[Row | Drop]:
        self._number += 1
        number, columns = self._number, self._rules.columns
        if not isinstance(record.value, dict):
            raise QGBenchError(
                f"{record.place}: expected a record with a context, a question and an answer, "
                f"not {record.value!r:.40}. Give SQuAD JSON, JSON Lines, CSV, TSV or Parquet."
            )
        record = label_studio.flattened(record) if label_studio.fits(record.value) else record
        layout = layout_of(record.value)
        if number == 1 and layout != "table" and (idle := [k for k in columns if k != "split"]):
            log.warning(
                "%s is in %s's layout, so --column %s has no effect.",
                record.place,
                layout,
                some(idle),
            )
        rows: Iterator[Row | Drop]
        match layout:
            case "SQuAD":
                rows = squad.article_rows(record, number, self._every_answer)
            case "MS MARCO":
                fuzzy, keep = self._rules.answer_match == "fuzzy", self._rules.non_spans == "keep"
                rows = iter([marco.query_row(record, number, fuzzy, keep)])
            case "HotpotQA":
                rows = hotpot.question_rows(record, number)
            case "SubjQA":
                rows = iter([subjqa.annotation_row(record, self._answered)])
            case "MRQA":
                rows = mrqa.context_rows(record, number)
            case _:
                rows = flat.table_rows(record, number, columns, self._every_answer)
        if "split" not in columns:
            return rows
        field = find_field(record, [columns["split"]], "--column split=NAME")
        return (replace(row, split=as_id(record.value.get(field))) for row in rows)


def read_rows(
    paths: Sequence[Path], rules: Rules, every_answer: bool = False
) -> Iterator[Row | Drop]:
    reader, fields = SourceReader(rules, every_answer), [*FIELDS, *rules.columns.values()]
    for path in paths:
        if stories := fairytale.question_files(path):
            rows = chain.from_iterable(map(fairytale.story_rows, stories))
        else:
            rows = chain.from_iterable(map(reader.rows, read_records(path, fields)))
        for row in rows:
            if isinstance(row, Row) and row.answer_start is None and rules.non_spans == "drop":
                row = Drop(row.id, row.note or "", None, row.title, row.paragraph, row.split)
            yield row
