"""The answer's place among the passage's tokens, and the mask that hides it."""

from collections.abc import Sequence

from qgbench.text.tokens import Span

# The tokeniser splits "<a>" in three, so no passage token can be taken for the mask.
MASK = "<a>"


def covering_tokens(spans: Sequence[Span], start: int, end: int) -> Span:
    """The tokens that overlap characters `start:end`, end exclusive."""
    inside = [place for place, span in enumerate(spans) if span[0] < end and start < span[1]]
    return inside[0], inside[-1] + 1


def mask(tokens: Sequence[str], answer: Span) -> list[str]:
    return [*tokens[: answer[0]], MASK, *tokens[answer[1] :]]


def unmask(masked: Sequence[str], answer_tokens: Sequence[str]) -> list[str]:
    place = masked.index(MASK)
    return [*masked[:place], *answer_tokens, *masked[place + 1 :]]
