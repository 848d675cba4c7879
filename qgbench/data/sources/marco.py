"""An MS MARCO query, with the span of a selected passage that one of its answers is."""

import re
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError
from qgbench.base.limits import MAX_CANDIDATES, MAX_FUZZY_PAIRS
from qgbench.data.rows import MALFORMED, UNANSWERABLE, Drop, Row, checked_row
from qgbench.data.spans import YES_OR_NO
from qgbench.io.fields import Record, as_id
from qgbench.text.lcs import Subsequences
from qgbench.text.tokens import Span, token_spans, tokenize

FIELDS = ("query_id", "query", "answers", "passages")
FUZZY_THRESHOLD = 0.5
_RECIPES = {"1.1": "marco", "2.1": "marco-v2"}


class _Window(NamedTuple):
    score: float
    first: int
    last: int


def fits(value: dict[str, Any]) -> bool:
    return "passages" in value and "query" in value


def require_version(record: Record, expected: str | None) -> None:
    """Refuse a query of the other version. Only v2.1 writes the query's type in capitals."""
    kind = record.value.get("query_type")
    if not (expected and isinstance(kind, str) and kind):
        return
    found = "2.1" if kind.isupper() else "1.1"
    if found != expected:
        raise QGBenchError(
            f"{record.place}: this is a query of MS MARCO v{found}, not v{expected}. Use the "
            f"recipe {_RECIPES[found]}, or give --source the files of v{expected}."
        )


def query_row(record: Record, number: int, fuzzy: bool, keep: bool = False) -> Row | Drop:
    """Make a query's row. With `keep`, an answer that isn't a span gets every selected passage."""
    place, query = record
    row_id = as_id(query.get("query_id")) or f"row-{number}"
    try:
        selected = _selected(query["passages"])
        answers = _answers(query["answers"])
    except (KeyError, TypeError, ValueError, AttributeError):
        fault = f"{place}: its 'passages' or 'answers' aren't in an MS MARCO shape"
        return Drop(row_id, MALFORMED, fault)
    phrases = [answer for answer in answers if answer.lower() not in ("yes", "no")]
    if not answers:
        return Drop(row_id, UNANSWERABLE)
    if not phrases and not keep:
        return Drop(row_id, YES_OR_NO)
    if not selected:
        return Drop(row_id, "no selected passage")
    if max(len(phrases), len(selected)) > MAX_CANDIDATES:
        fault = f"it is over the limit of {MAX_CANDIDATES} answers or selected passages"
        return Drop(row_id, "too long", f"{place}: {fault}")
    found = _exact(phrases, selected)
    if fuzzy and not found:
        if _token_count(phrases) * _token_count(selected) > MAX_FUZZY_PAIRS:
            fault = f"fuzzy matching is over the limit of {MAX_FUZZY_PAIRS:,} pairs of tokens"
            return Drop(row_id, "too long", f"{place}: {fault}")
        found = _closest(phrases, selected)
    if found:
        passage, (start, end) = found
        return checked_row(place, row_id, "", passage, query["query"], passage[start:end], start)
    if not keep:
        return Drop(row_id, "answer not in a selected passage")
    text = "\n".join(selected)
    answer = (phrases or answers)[0]
    return checked_row(place, row_id, "", text, query["query"], answer, None, free=True)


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
    """Find the first answer that a passage has as whole words, in any case and spacing."""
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


def _token_count(texts: list[str]) -> int:
    return sum(len(token_spans(text)) for text in texts)


def _closest(answers: list[str], passages: list[str]) -> tuple[str, Span] | None:
    """Find the first span of tokens with the best ROUGE-L F1 against an answer, if good enough."""
    best_score = 0.0
    found = None
    for passage in passages:
        spans = token_spans(passage)
        tokens = [passage[start:end].lower() for start, end in spans]
        for answer in answers:
            window = _best_window([token.lower() for token in tokenize(answer)], tokens)
            if window.score > best_score and window.score >= FUZZY_THRESHOLD:
                best_score = window.score
                found = passage, (spans[window.first][0], spans[window.last][1])
    return found


def _best_window(wanted: list[str], tokens: list[str]) -> _Window:
    subsequences = Subsequences(wanted)
    words = set(wanted)
    best = _Window(0.0, 0, 0)
    # The best window starts on a match, and past 3 times the answer can't reach 0.5.
    for first in (place for place, token in enumerate(tokens) if token in words):
        longest = tokens[first : first + 3 * len(wanted)]
        for size, common in enumerate(subsequences.growing(longest), 1):
            score = 2 * common / (size + len(wanted))
            if score > best.score:
                best = _Window(score, first, first + size - 1)
    return best
