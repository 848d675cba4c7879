"""Questions that people rated: any table, or QG-Bench, Quiz Design or QGEval as published."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qgbench.base.errors import QGBenchError, some, unknown_name
from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.io.fields import Record, as_id, find_field, plain_name
from qgbench.io.formats import read_records
from qgbench.io.frames import records_of
from qgbench.io.streams import all_rows
from qgbench.metrics.metric import Array
from qgbench.scoring.given import Given, checked_text

# Each role's names, from the likeliest on.
ROLES = {
    "question": "prediction generated_question hypothesis question".split(),
    "reference": "reference reference_raw reference_question gold_question gold".split(),
    "context": "context paragraph passage paragraph_raw".split(),
    "answer": "answer answer_raw answer_span".split(),
    "system": "system model model_name source".split(),
}
_NOT_A_RATING = re.compile(
    r"(?i:(?:^|[\W_])(?:id|index|idx|start|end|rank|seed|rater|annotator|row)$|^unnamed|^$|^qid$)|Id$"
)
_A_SCORE = re.compile(r"bleu|meteor|rouge|bertscore|moverscore|chrf|rquge|^qa(cons|answ)")
_GAPS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?", "."])
_WORDS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")


@dataclass(frozen=True)
class Rated:
    """Each list and array has an item per question. A gap is an empty text, or NaN."""

    origin: str
    texts: dict[str, list[str]]  # by role, for those that it has
    ratings: dict[str, Array]
    scores: dict[str, Array]  # of metrics that the table brings along


def read_ratings(
    given: Given, columns: Mapping[str, str], ratings: Sequence[str], scores: Sequence[str]
) -> Rated:
    """By default, each column of numbers is a rating, or a score if it is named like a metric."""
    if unknown := columns.keys() - ROLES.keys():
        raise unknown_name("column role", min(unknown), ROLES)
    if isinstance(given, str | os.PathLike):
        known = [*(name for names in ROLES.values() for name in names), *columns.values()]
        origin, found = str(given), read_records(Path(given), [*known, *ratings, "questions"])
    else:
        origin, found = "ratings", records_of(given, "ratings")
    if not (records := all_rows((row for record in found for row in _rows(record)), origin)):
        raise QGBenchError(f"{origin} is empty. Give a row for each rated question.")
    header = Record(records[0].place, dict.fromkeys(k for _, row in records for k in row))

    def column(name: str) -> str:
        if not (field := find_field(header, [name], "its exact name")):
            raise QGBenchError(f"{origin}: {unknown_name('column', name, header.value)}")
        return field

    fields = {role: column(name) for role, name in columns.items()}
    for role, names in ROLES.items():
        present = (find_field(header, [name], f"--column {role}=NAME") for name in names)
        if field := next((f for f in present if f and f not in fields.values()), None):
            fields.setdefault(role, field)
    if "question" not in fields:
        raise QGBenchError(
            f"{origin} has no column of questions, only {some(list(header.value), 10)}. Name it "
            "with --column question=NAME."
        )
    for place, row in records if len(fields) > 1 else ():
        if not any(row.get(field) for field in fields.values()):
            raise QGBenchError(f"{place} has no text. If it holds totals or units, delete it.")
    rated, scored = list(map(column, ratings)), list(map(column, scores))
    spare = [name for name in header.value if name not in (*fields.values(), *rated, *scored)]
    spare = [
        name for name in spare if _is_numeric(records, name) and not _NOT_A_RATING.search(name)
    ]
    own = [name for name in spare if _A_SCORE.search(plain_name(name))]
    if not (rated := rated or [name for name in spare if name not in own]):
        raise QGBenchError(f"{origin} has no column of ratings. Give them as numbers.")
    return Rated(
        origin,
        {
            role: [_text(role, r.place, r.value.get(f)) for r in records]
            for role, f in fields.items()
        },
        {name: _numbers(records, name) for name in rated},
        {name: _numbers(records, name) for name in scored or own},
    )


def _rows(record: Record) -> Iterator[Record]:
    """Quiz Design and QGEval list each passage's questions inside it."""
    place, value = record
    inner = value.get("questions") if isinstance(value, dict) else None
    for at, row in enumerate(inner if isinstance(inner, list) else [value], 1):
        if not isinstance(row, dict):
            raise QGBenchError(
                f"{place}: this isn't a row of a table. Give CSV with a header, or JSON."
            )
        if row is value:
            yield record
            continue
        if isinstance(source := row.get("source"), str):
            row = row | {"source": re.sub("^(SQuAD|HotpotQA)_", "", source)}
        yield Record(
            f"{place}, question {at}", {k: v for k, v in value.items() if v is not inner} | row
        )


def _text(role: str, place: str, cell: Any) -> str:
    text = "" if cell is None or cell != cell else cell
    if role == "reference" and isinstance(text, list) and len(text) == 1:
        (text,) = text
    if role in ("question", "reference"):
        return checked_text(place, text)
    text = as_id(text) or str(text) if isinstance(text, int | float) else text
    if not isinstance(text, str) or len(text) > MAX_PARAGRAPH:
        raise QGBenchError(
            f"{place}: give the {role} as a text of up to {MAX_PARAGRAPH:,} characters."
        )
    return text.encode(errors="replace").decode().strip()


def _cells(records: Sequence[Record], name: str) -> Iterator[str]:
    texts = (str(value.get(name)).strip().lower() for _, value in records)
    return ("" if text in _GAPS else _WORDS.get(text, text) for text in texts)


def _is_numeric(records: Sequence[Record], name: str) -> bool:
    """For the most part, so that a slip of the pen is reported and doesn't hide its column."""
    filled = list(filter(None, _cells(records, name)))
    return 2 * sum(bool(_NUMBER.fullmatch(text)) for text in filled) > len(filled)


def _numbers(records: Sequence[Record], name: str) -> Array:
    texts = list(_cells(records, name))
    # Beside 2.5, the cell 1,250 might be a thousand and more.
    has_points, numbers = any("." in text for text in texts), []
    for (place, value), text in zip(records, texts, strict=True):
        numbers.append(float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan)
        unclear = has_points and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text)
        if text and (unclear or not abs(numbers[-1]) < 1e100):
            fault = "has a comma, where other rows have a point" if unclear else "isn't a number"
            raise QGBenchError(
                f"{place}: the {name!r} of {value[name]!r:.40} {fault}. Write a plain number, or "
                "leave the cell empty."
            )
    return np.array(numbers)
