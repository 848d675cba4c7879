"""A row of SubjQA: one person's answer to a question about a review."""

import re
from dataclasses import replace
from typing import Any

from qgbench.data.rows import MALFORMED, UNANSWERABLE, Drop, Row, checked_row
from qgbench.data.spans import REWORDED
from qgbench.io.fields import Record, as_id, plain_name

FIELDS = ("q_review_id", "review", "question", "human_ans_spans", "human_ans_indices")
MARKER = "ANSWERNOTFOUND"  # it ends every review, and is the answer where there is none
_PLAIN_FIELDS = frozenset(map(plain_name, FIELDS))


def fits(value: dict[str, Any]) -> bool:
    return len(value) >= len(FIELDS) and _PLAIN_FIELDS.issubset(map(plain_name, value))


def annotation_row(record: Record, answered: set[str]) -> Row | Drop:
    """Keep each question with its first answer. `answered` gathers their ids."""
    place = record.place
    cells = {plain_name(name): cell for name, cell in record.value.items()}
    row_id = as_id(cells["qreviewid"]) or place
    title = as_id(cells.get("itemid")) or ""
    edges = [int(edge) for edge in re.findall(r"\d{1,9}", str(cells["humanansindices"]))]
    if not isinstance(cells["review"], str) or len(edges) != 2:
        fault = f"{place}: it needs a review, and human_ans_indices such as (150, 164)"
        return Drop(row_id, MALFORMED, fault, title)
    review = cells["review"].removesuffix(MARKER).rstrip()
    said = str(cells["humanansspans"]).strip()
    if said == MARKER:
        return Drop(row_id, UNANSWERABLE, None, title, review)
    if row_id in answered:
        return Drop(row_id, "further answer to the same question", None, title, review)
    start, end = edges
    answer = review[start:end]
    row = checked_row(place, row_id, title, review, cells["question"], answer, start)
    if isinstance(row, Drop):
        return row
    answered.add(row_id)
    return row if answer == said else replace(row, note=REWORDED)
