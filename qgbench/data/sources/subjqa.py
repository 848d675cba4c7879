"""A row of SubjQA: one person's answer to a question about a review."""

import re
from dataclasses import replace
from typing import Any

from qgbench.data.rows import Drop, Row, checked_row
from qgbench.data.spans import REWORDED
from qgbench.io.fields import Record, as_id, plain_name

FIELDS = ("q_review_id", "review", "question", "human_ans_spans", "human_ans_indices")
MARKER = "ANSWERNOTFOUND"  # it ends every review, and is the answer where there is none


def fits(value: dict[str, Any]) -> bool:
    wide = len(value) >= len(FIELDS)
    return wide and {plain_name(str(key)) for key in value} >= set(map(plain_name, FIELDS))


def annotation_row(record: Record, answered: set[str]) -> Row | Drop:
    """Each question is kept with its first answer. `answered` gathers their ids."""
    place, value = record.place, {plain_name(key): cell for key, cell in record.value.items()}
    row_id, title = as_id(value["qreviewid"]) or place, as_id(value.get("itemid")) or ""
    review: Any = value["review"]
    edges = [int(edge) for edge in re.findall(r"\d{1,9}", str(value["humanansindices"]))]
    if not isinstance(review, str) or len(edges) != 2:
        fault = f"{place}: it needs a review, and human_ans_indices such as (150, 164)"
        return Drop(row_id, "malformed record", fault, title)
    review, said = review.removesuffix(MARKER).rstrip(), str(value["humanansspans"]).strip()
    if said == MARKER or row_id in answered:
        reason = "unanswerable" if said == MARKER else "further answer to the same question"
        return Drop(row_id, reason, None, title, review)
    answer = review[slice(*edges)]
    row = checked_row(place, row_id, title, review, value["question"], answer, edges[0])
    if isinstance(row, Row):
        answered.add(row_id)
        return row if answer == said else replace(row, note=REWORDED)
    return row
