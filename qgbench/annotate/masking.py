"""The answer's place among the passage's tokens, and the mask that hides it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from qgbench.text.tokens import Span

# The tokeniser splits "<a>" in three, so no passage token can be taken for the mask.
MASK = "<a>"


def answer_columns(
    row: Mapping[str, Any],
    spans: Sequence[Span],
    tokens: list[str],
    tokenize: Callable[[str], list[str]],
) -> dict[str, Any]:
    """Give the columns that place and mask a row's answer among its passage's tokens."""
    if row["answer_start"] is None:
        return {
            "answer_token_start": None,
            "answer_token_end": None,
            "answer_widened": False,
            "answer_tokens": tokenize(row["answer"]),
            "masked_tokens": None,
        }
    start = row["answer_start"] - row["passage_start"]
    end = start + len(row["answer"])
    first, last = covering_tokens(spans, start, end)
    return {
        "answer_token_start": first,
        "answer_token_end": last,
        "answer_widened": spans[first][0] < start or end < spans[last - 1][1],
        "answer_tokens": tokens[first:last],
        "masked_tokens": mask(tokens, (first, last)),
    }


def covering_tokens(spans: Sequence[Span], start: int, end: int) -> Span:
    """Find the tokens that overlap characters `start:end`, end exclusive."""
    inside = [place for place, span in enumerate(spans) if span[0] < end and start < span[1]]
    return inside[0], inside[-1] + 1


def mask(tokens: Sequence[str], answer: Span) -> list[str]:
    return [*tokens[: answer[0]], MASK, *tokens[answer[1] :]]


def unmask(masked: Sequence[str], answer_tokens: Sequence[str]) -> list[str]:
    place = masked.index(MASK)
    return [*masked[:place], *answer_tokens, *masked[place + 1 :]]
