"""Questions that people rated: any table, or QG-Bench, Quiz Design or QGEval as published."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qgbench.base.errors import QGBenchError, some, unknown_name
from qgbench.io.cells import answer_text, is_blank, number_as_text, passage_text, question_text
from qgbench.io.columns import Columns
from qgbench.io.fields import Record, find_field, plain_name
from qgbench.io.streams import all_rows
from qgbench.io.table import TableLike, origin_of, stream_records
from qgbench.metrics.metric import Array

ROLES = ("question", "reference", "context", "answer", "system")
_NOT_A_RATING = re.compile(
    r"(?i:(?:^|[\W_])(?:id|index|idx|start|end|rank|seed|rater|annotator|row)$|^unnamed|^$|^qid$)|Id$"
)
_A_SCORE = re.compile(r"bleu|meteor|rouge|bertscore|moverscore|chrf|rquge|^qa(cons|answ)")
_GAPS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?", "."])
_SUMMARY = re.compile(r"(?:grand |sub)?total|sum|mean|average|avg|median", re.IGNORECASE)
_WORDS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Rated:
    """Each list and array has an item per question. A gap is an empty text, or NaN."""

    origin: str
    texts: dict[str, list[str]]  # by role, for those that it has
    ratings: dict[str, Array]
    scores: dict[str, Array]  # of metrics that the table brings along

    @property
    def questions(self) -> list[str]:
        return self.texts["question"]


def read_ratings(
    given: TableLike, columns: Mapping[str, str], ratings: Sequence[str], scores: Sequence[str]
) -> Rated:
    """Read a table of ratings.

    Unless they are named, each column of numbers is a rating, or a score if it is named like one.
    """
    chosen = Columns(columns)
    chosen.check_roles(ROLES)
    origin = origin_of(given, "ratings")
    nested = stream_records(given, "ratings", [*columns.values(), *ratings, *scores])
    records = all_rows((row for record in nested for row in _rows(record)), origin)
    if not records:
        raise QGBenchError(f"{origin} is empty. Give a row for each rated question.")
    header = Record(origin, list(dict.fromkeys(name for _, row in records for name in row)))
    for name in filter(None, columns.values()):
        _named(header, name)
    rated = [_named(header, name) for name in ratings]
    scored = [_named(header, name) for name in scores]
    spare = [name for name in header.value if name not in (*rated, *scored)]
    numeric = [name for name in spare if _is_numeric(records, name)]
    fields = _text_columns(Record(origin, spare), chosen, numeric)
    _refuse_summary_rows(records, fields)

    numeric = [n for n in numeric if n not in fields.values() and not _NOT_A_RATING.search(n)]
    like_scores = [name for name in numeric if _A_SCORE.search(plain_name(name))]
    rated = rated or [name for name in numeric if name not in like_scores]
    if not rated:
        raise QGBenchError(f"{origin} has no column of ratings. Give them as numbers.")
    texts = {
        role: [_text(role, place, row.get(name)) for place, row in records]
        for role, name in fields.items()
    }
    return Rated(
        origin=origin,
        texts=texts,
        ratings={name: _numbers(records, name) for name in rated},
        scores={name: _numbers(records, name) for name in scored or like_scores},
    )


def _rows(record: Record) -> Iterator[Record]:
    """Give a record's rows. Quiz Design and QGEval list each passage's questions inside it."""
    place, value = record
    if not isinstance(_require_row(place, value).get("questions"), list):
        yield record
        return
    shared = {name: cell for name, cell in value.items() if name != "questions"}
    for number, inner in enumerate(value["questions"], 1):
        row = shared | _require_row(place, inner)
        if isinstance(inner.get("source"), str):  # QGEval names a system after its data too
            row["source"] = re.sub("^(SQuAD|HotpotQA)_", "", inner["source"])
        yield Record(f"{place}, question {number}", row)


def _require_row(place: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise QGBenchError(
            f"{place}: this isn't a row of a table. Give CSV with a header, or JSON."
        )
    return value


def _named(header: Record, name: str) -> str:
    found = find_field(header, [name], "its exact name")
    if not found:
        raise QGBenchError(f"{header.place}: {unknown_name('column', name, header.value)}")
    return found


def _text_columns(header: Record, columns: Columns, numeric: Sequence[str]) -> dict[str, str]:
    """Name the column of each role that has one. A column of numbers holds no questions."""
    worded = Record(header.place, [name for name in header.value if name not in numeric])
    found = {}
    for role in ROLES:
        may_be_numeric = role not in ("question", "reference") or role in columns.chosen
        found[role] = columns.find(header if may_be_numeric else worded, role)
    if "question" not in columns.chosen:  # beside a prediction, "question" isn't the one rated
        flags = {"prediction": "--column question=NAME"}
        predicted = Columns(columns.chosen, flags).find(worded, "prediction")
        found["question"] = predicted or found["question"]
    if not found["question"]:
        raise QGBenchError(
            f"{header.place} has no column of questions, only {some(header.value, 10)}. Name it "
            "with --column question=NAME."
        )
    return {role: name for role, name in found.items() if name}


def _refuse_summary_rows(records: Sequence[Record], fields: Mapping[str, str]) -> None:
    """Refuse a row of totals or units, which would count as a rated question."""
    for place, row in records:
        texts = [str(row[name]).strip(" :") for name in fields.values() if row.get(name)]
        if len(texts) == 1 and _SUMMARY.fullmatch(texts[0]):
            raise QGBenchError(f"{place} is a row of totals, not a rated question. Delete it.")
        if not texts and len(fields) > 1:  # with one column, it is an empty question
            raise QGBenchError(f"{place} has no text. If it holds totals or units, delete it.")


def _text(role: str, place: str, cell: Any) -> str:
    if is_blank(cell):
        return ""
    if role == "reference" and isinstance(cell, list) and len(cell) == 1:
        return question_text(place, cell[0])
    if role in ("question", "reference"):
        return question_text(place, cell)
    if role == "answer":
        return answer_text(place, cell).strip()
    return passage_text(place, number_as_text(cell)).strip()


def _spelt(records: Sequence[Record], name: str) -> list[str]:
    """Give a column's cells as plain text, with "" for a gap, and 1 or 0 for yes or no."""
    texts = (
        unicodedata.normalize("NFKC", str(row.get(name))).strip().lower() for _, row in records
    )
    return ["" if text in _GAPS else _WORDS.get(text, text) for text in texts]


def _is_numeric(records: Sequence[Record], name: str) -> bool:
    """Whether most cells are numbers, so that a slip of the pen doesn't hide its column."""
    filled = [text for text in _spelt(records, name) if text]
    return 2 * sum(bool(_NUMBER.fullmatch(text)) for text in filled) > len(filled)


def _numbers(records: Sequence[Record], name: str) -> Array:
    texts = _spelt(records, name)
    has_points = any("." in text for text in texts)
    numbers = []
    for (place, row), text in zip(records, texts, strict=True):
        number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        fault = None
        if has_points and _THOUSANDS.fullmatch(text):  # beside 2.5, is 1,250 above a thousand?
            fault = "has a comma, where other rows have a point"
        elif text and not abs(number) < 1e100:
            fault = "isn't a number"
        if fault:
            raise QGBenchError(
                f"{place}: the {name!r} of {row[name]!r:.40} {fault}. Write a plain number, or "
                "leave the cell empty."
            )
        numbers.append(number)
    return np.array(numbers)
