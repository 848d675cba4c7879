"""An MS MARCO query, kept when one of its answers is a span of a selected passage."""

import re
from typing import Any

from qgbench.data.formats.record import Record, as_id
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.text.lcs import Subsequences
from qgbench.text.tokens import Span, token_spans

FIELDS = ("query_id", "query", "answers", "passages")
FUZZY_THRESHOLD = 0.5


def query_row(record: Record, number: int, fuzzy: bool) -> Row | Drop:
    query = record.value
    row_id = as_id(query.get("query_id")) or f"row-{number}"
    try:
        selected = _selected(query["passages"])
        answers = _answers(query["answers"])
    except (KeyError, TypeError, ValueError, AttributeError):
        fault = f"{record.place}: its 'passages' or 'answers' aren't in an MS MARCO shape"
        return Drop(row_id, "malformed record", fault)
    spans = [answer for answer in answers if answer.lower() not in ("yes", "no")]
    if not spans:
        return Drop(row_id, "yes/no answer" if answers else "unanswerable")
    if not selected:
        return Drop(row_id, "no selected passage")
    found = _exact(spans, selected) or (fuzzy and _closest(spans, selected))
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
    measure = Subsequences(wanted)
    # The best window starts and ends on a match, and past 3 times the answer can't reach 0.5.
    hits = [place for place, token in enumerate(tokens) if token in wanted]
    best = 0.0, 0, 0
    for at, first in enumerate(hits):
        for matches, last in enumerate(hits[at:], 1):
            size = last - first + 1
            if size > 3 * len(wanted):
                break
            if 2 * min(matches, len(wanted)) > best[0] * (size + len(wanted)):
                score = 2 * measure.longest(tokens[first : last + 1]) / (size + len(wanted))
                best = (score, first, last) if score > best[0] else best
    return best
