"""An article in the layout of SQuAD 1.1 and 2.0, which QuAC and many others share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.data.rows import UNANSWERABLE, Drop, Row, checked_row
from qgbench.data.sources import quac
from qgbench.io.fields import Record, as_id


def fits(value: dict[str, Any]) -> bool:
    """Whether the record is an article, or one paragraph of one."""
    return "paragraphs" in value or "qas" in value


def article_rows(record: Record, number: int, every_answer: bool) -> Iterator[Row | Drop]:
    title = as_id(record.value.get("title")) or ""
    for at, (place, paragraph) in enumerate(paragraphs_of(record), 1):
        context = quac.without_marker(paragraph.get("context"))
        for turn, qa in enumerate(objects(paragraph, "qas", place), 1):
            row_id = as_id(qa.get("id")) or f"{number}-{at}-{turn}"
            if is_unanswerable(qa):
                yield Drop(row_id, UNANSWERABLE, None, title, context)
                continue
            answers = _answers(qa, f"{place}, id {row_id}")
            for answer in answers if every_answer else answers[:1]:
                text = answer.get("text")
                start = answer.get("answer_start")
                yield checked_row(place, row_id, title, context, qa.get("question"), text, start)


def paragraphs_of(record: Record) -> Iterator[Record]:
    place, value = record
    paragraphs = objects(value, "paragraphs", place) if "paragraphs" in value else [value]
    for at, paragraph in enumerate(paragraphs, 1):
        yield Record(f"{place}, paragraph {at}", paragraph)


def flat_rows(records: Iterable[Record]) -> Iterator[Record]:
    """Give each question of an article as a row, with its title and context. Other records pass."""
    for record in records:
        if not (isinstance(record.value, Mapping) and "paragraphs" in record.value):
            yield record
            continue
        for place, paragraph in paragraphs_of(record):
            shared = {"title": record.value.get("title"), "context": paragraph.get("context")}
            for qa in objects(paragraph, "qas", place):
                yield Record(place, shared | qa)


def given_answers(qa: dict[str, Any]) -> Any:
    """Give a question's answers. In QuAC, the one from the dialogue outranks those added later."""
    return [qa["orig_answer"]] if "orig_answer" in qa else qa.get("answers")


def is_unanswerable(qa: dict[str, Any]) -> bool:
    match given_answers(qa):
        case [] | [{"text": quac.MARKER}, *_]:
            return True
    return qa.get("is_impossible") is True


def objects(parent: dict[str, Any], key: str, place: str) -> list[dict[str, Any]]:
    """Give a field that must be a list of objects."""
    items = parent.get(key)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        problem = "isn't a list of objects" if key in parent else "is missing"
        raise QGBenchError(
            f"{place}: the field {key!r} {problem}. SQuAD's layout is "
            "data → paragraphs → qas → answers; mend the file or fetch it again."
        )
    return items


def _answers(qa: dict[str, Any], place: str) -> list[dict[str, Any]]:
    if "answers" not in qa:
        return [{}]  # which makes a bad row, and doesn't stop the file
    return objects({"answers": given_answers(qa)}, "answers", place)
