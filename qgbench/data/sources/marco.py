"""An MS MARCO query, with the span of a selected passage that one of its answers is."""

import math
import re
from typing import Any

from qgbench.base.limits import MAX_CANDIDATES, MAX_FUZZY_PAIRS
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.io.fields import Record, as_id
from qgbench.text.lcs import Subsequences
from qgbench.text.tokens import Span, token_spans

FIELDS = ("query_id", "query", "answers", "passages")
FUZZY_THRESHOLD = 0.5


def query_row(record: Record, number: int, fuzzy: bool, keep: bool = False) -> Row | Drop:
    """With `keep`, an answer that isn't a span stays, beside all the selected passages."""
    query = record.value
    row_id = as_id(query.get("query_id")) or f"row-{number}"
    try:
        selected = _selected(query["passages"])
        answers = _answers(query["answers"])
    except (KeyError, TypeError, ValueError, AttributeError):
        fault = f"{record.place}: its 'passages' or 'answers' aren't in an MS MARCO shape"
        return Drop(row_id, "malformed record", fault)
    spans = [answer for answer in answers if answer.lower() not in ("yes", "no")]
    if not spans and not (keep and answers):
        return Drop(row_id, "yes/no answer" if answers else "unanswerable")
    if not selected:
        return Drop(row_id, "no selected passage")
    if max(len(spans), len(selected)) > MAX_CANDIDATES:
        fault = f"it is over the limit of {MAX_CANDIDATES} answers or selected passages"
        return Drop(row_id, "too long", f"{record.place}: {fault}")
    found = _exact(spans, selected)
    if fuzzy and not found:
        if _token_pairs(spans, selected) > MAX_FUZZY_PAIRS:
            fault = f"fuzzy matching is over the limit of {MAX_FUZZY_PAIRS:,} pairs of tokens"
            return Drop(row_id, "too long", f"{record.place}: {fault}")
        found = _closest(spans, selected)
    if not found and keep:
        texts = "\n".join(selected), query["query"], (spans or answers)[0]
        return checked_row(record.place, row_id, "", *texts, None, free=True)
    if not found:
        return Drop(row_id, "answer not in a selected passage")
    passage, (start, end) = found
    return checked_row(record.place, row_id, "", passage, query["query"], passage[start:end], start)


def _selected(passages: Any) -> list[str]:
    if isinstance(passages, dict):  # Hugging Face's struct of lists
        pairs = list(zip(passages["is_selected"], passages["passage_text"], strict=True))
    else:
        pairs = [(passage.get("is_selected"), passage["passage_text"]) for passage in passages]
    return [text for chosen, text in pairs if chosen == 1 and text.strip()]


def _answers(answers: Any) -> list[str]:
    if not isinstance(answers, list):
        raise TypeError
    bare = [answer.strip().removesuffix(".").strip() for answer in answers]
    return [answer for answer in bare if answer and answer != "No Answer Present"]


def _exact(answers: list[str], passages: list[str]) -> tuple[str, Span] | None:
    """The first answer found on word boundaries, whatever its case and spacing."""
    for answer in answers:
        wanted = "".join(answer.split()).casefold()
        for passage in passages:
            # Compiling a pattern costs far more than this test, which most pairs fail.
            if wanted in "".join(passage.split()).casefold():
                pieces = map(re.escape, re.findall(r"\w+|\S", answer))
                pattern = r"(?<!\w)" + r"\s*".join(pieces) + r"(?!\w)"
                if match := re.search(pattern, passage, re.IGNORECASE):
                    return passage, match.span()
    return None


def _token_pairs(answers: list[str], passages: list[str]) -> int:
    return math.prod(sum(len(token_spans(text)) for text in side) for side in (answers, passages))


def _closest(answers: list[str], passages: list[str]) -> tuple[str, Span] | None:
    """The first span of tokens with the best ROUGE-L F1 against an answer, if good enough."""
    best, found = 0.0, None
    for passage in passages:
        spans = token_spans(passage)
        tokens = [passage[start:end].lower() for start, end in spans]
        for answer in answers:
            wanted = [answer[start:end].lower() for start, end in token_spans(answer)]
            score, first, last = _best_window(wanted, tokens)
            if score > best and score >= FUZZY_THRESHOLD:
                best, found = score, (passage, (spans[first][0], spans[last][1]))
    return found


def _best_window(wanted: list[str], tokens: list[str]) -> tuple[float, int, int]:
    measure, words = Subsequences(wanted), set(wanted)
    best = 0.0, 0, 0
    # The best window starts on a match, and past 3 times the answer can't reach 0.5.
    for first in (place for place, token in enumerate(tokens) if token in words):
        for size, common in enumerate(measure.growing(tokens[first : first + 3 * len(wanted)]), 1):
            if (score := 2 * common / (size + len(wanted))) > best[0]:
                best = score, first, first + size - 1
    return best
