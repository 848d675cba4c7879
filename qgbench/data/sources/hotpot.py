"""A question of HotpotQA, asked about its supporting paragraphs and not the distractors."""

from dataclasses import replace
from typing import Any

from qgbench.data.rows import MALFORMED, Drop, Row, checked_row
from qgbench.io.fields import Record, as_id


def fits(value: dict[str, Any]) -> bool:
    return "supporting_facts" in value and isinstance(value.get("context"), list | dict)


def question_row(record: Record, number: int) -> Row | Drop:
    place, value = record
    row_id = as_id(value.get("_id", value.get("id"))) or f"row-{number}"
    try:
        sentences = dict(_pairs(value["context"], "sentences"))
        cited = dict.fromkeys(title for title, _ in _pairs(value["supporting_facts"], "sent_id"))
        paragraphs = ["".join(sentences[title]) for title in cited if title in sentences]
    except (KeyError, TypeError, ValueError):
        fault = f"{place}: its context or supporting_facts aren't in HotpotQA's shape"
        return Drop(row_id, MALFORMED, fault)
    if not paragraphs:
        return Drop(row_id, "no supporting paragraph")
    text = "\n".join(paragraphs)
    question = value.get("question")
    row = checked_row(place, row_id, "", text, question, value.get("answer"), None, free=True)
    # The question needs every paragraph, and not only the answer's sentence.
    return replace(row, passage=(0, len(text))) if isinstance(row, Row) else row


def _pairs(value: Any, second: str) -> list[Any]:
    """List pairs of a title and something else. Hugging Face has them as a struct of lists."""
    if isinstance(value, dict):
        return list(zip(value["title"], value[second], strict=True))
    return list(value)
