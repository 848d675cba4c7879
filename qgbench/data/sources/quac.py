"""A dialogue of QuAC as Hugging Face stores it. Its published JSON is in SQuAD's layout."""

from collections.abc import Iterator
from typing import Any

from qgbench.data.rows import MALFORMED, UNANSWERABLE, Drop, Row, checked_row
from qgbench.io.fields import Record, as_id

MARKER = "CANNOTANSWER"  # it ends every context, and is the answer where there is none


def fits(value: dict[str, Any]) -> bool:
    return "orig_answers" in value and "turn_ids" in value


def without_marker(context: Any) -> Any:
    return context.removesuffix(f" {MARKER}") if isinstance(context, str) else context


def dialogue_rows(record: Record, number: int) -> Iterator[Row | Drop]:
    place, dialogue = record
    title = as_id(dialogue.get("wikipedia_page_title")) or ""
    context = without_marker(dialogue.get("context"))
    try:
        answers = dialogue["orig_answers"]
        lists = [dialogue["turn_ids"], dialogue["questions"]]
        turns = list(zip(*lists, answers["texts"], answers["answer_starts"], strict=True))
    except (KeyError, TypeError, ValueError):
        fault = f"{place}: its questions or orig_answers aren't in QuAC's shape"
        yield Drop(f"row-{number}", MALFORMED, fault, title, context)
        return
    for turn, (turn_id, question, answer, start) in enumerate(turns, 1):
        row_id = as_id(turn_id) or f"{number}-{turn}"
        if answer == MARKER:
            yield Drop(row_id, UNANSWERABLE, None, title, context)
        else:
            yield checked_row(place, row_id, title, context, question, answer, start)
