"""An article of SQuAD 1.1 or 2.0 JSON."""

from collections.abc import Iterator
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.io.fields import Record, as_id


def article_rows(record: Record, number: int, every_answer: bool) -> Iterator[Row | Drop]:
    title = as_id(record.value.get("title")) or ""
    whole = "paragraphs" in record.value  # or else it is one paragraph
    paragraphs = objects(record.value, "paragraphs", record.place) if whole else [record.value]
    for at, paragraph in enumerate(paragraphs, 1):
        place = f"{record.place}, paragraph {at}"
        for turn, qa in enumerate(objects(paragraph, "qas", place), 1):
            row_id = as_id(qa.get("id")) or f"{number}-{at}-{turn}"
            if qa.get("is_impossible") is True or qa.get("answers") == []:
                yield Drop(row_id, "unanswerable", None, title, paragraph.get("context"))
                continue
            answers = objects(qa, "answers", f"{place}, id {row_id}") if "answers" in qa else [{}]
            for answer in answers if every_answer else answers[:1]:
                text, start = answer.get("text"), answer.get("answer_start")
                context, question = paragraph.get("context"), qa.get("question")
                yield checked_row(place, row_id, title, context, question, text, start)


def objects(parent: dict[str, Any], key: str, place: str) -> list[dict[str, Any]]:
    items = parent.get(key)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        problem = "isn't a list of objects" if key in parent else "is missing"
        raise QGBenchError(
            f"{place}: the field {key!r} {problem}. SQuAD's layout is "
            "data → paragraphs → qas → answers; mend the file or fetch it again."
        )
    return items
