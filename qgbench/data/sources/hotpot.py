"""A question of HotpotQA, asked about its supporting paragraphs and not the distractors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qgbench.data.rows import Drop, Row, checked_row
from qgbench.io.fields import Record, as_id


def question_rows(record: Record, number: int) -> Iterator[Row | Drop]:
    place, value = record
    row_id = as_id(value.get("_id", value.get("id"))) or f"row-{number}"
    try:
        sentences = dict(_pairs(value["context"], "sentences"))
        facts = _pairs(value["supporting_facts"], "sent_id")
        titles = [
            title for title in dict.fromkeys(title for title, _ in facts) if title in sentences
        ]
        paragraph = "\n".join("".join(sentences[title]) for title in titles)
    except (KeyError, TypeError, ValueError):
        fault = f"{place}: its context or supporting_facts aren't in HotpotQA's shape"
        yield Drop(row_id, "malformed record", fault)
        return
    if not titles:
        yield Drop(row_id, "no supporting paragraph")
        return
    row = checked_row(
        place, row_id, "", paragraph, value.get("question"), value.get("answer"), None, free=True
    )
    # The question needs every paragraph, and not only the answer's sentence.
    yield replace(row, passage=(0, len(paragraph))) if isinstance(row, Row) else row


def _pairs(value: Any, second: str) -> list[Any]:
    """Hugging Face has them as a struct of lists."""
    return list(
        zip(value["title"], value[second], strict=True) if isinstance(value, dict) else value
    )
