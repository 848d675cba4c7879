"""A context of the MRQA shared task's JSON Lines."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qgbench.data.rows import MALFORMED, Drop, Row, checked_row
from qgbench.data.sources.squad import objects
from qgbench.data.spans import REWORDED
from qgbench.io.fields import Record, as_id


def fits(value: dict[str, Any]) -> bool:
    match value.get("qas"):
        case [{"detected_answers": _}, *_]:
            return True
    return value.keys() == {"header"}


def context_rows(record: Record, number: int) -> Iterator[Row | Drop]:
    place, value = record
    if "header" in value:
        return
    context = value.get("context")
    for turn, qa in enumerate(objects(value, "qas", place), 1):
        row_id = as_id(qa.get("qid", qa.get("id"))) or f"{number}-{turn}"
        try:
            first = qa["detected_answers"][0]
            start, last = (int(float(edge)) for edge in first["char_spans"][0])
            answer = context[start : last + 1]  # their end is inclusive
        except (KeyError, IndexError, TypeError, ValueError, OverflowError):
            fault = f"{place}: its context or detected_answers aren't in MRQA's shape"
            yield Drop(row_id, MALFORMED, fault, paragraph=context)
            continue
        row = checked_row(place, row_id, "", context, qa.get("question"), answer, start)
        if isinstance(row, Row) and answer != first.get("text"):
            row = replace(row, note=REWORDED)
        yield row
