"""Entity placeholders: each mention becomes one token such as PERSON_1."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple, TypedDict

from qgbench.annotate.masking import MASK
from qgbench.text.tokens import Span

NAMES = frozenset("PERSON NORP FAC ORG GPE LOC PRODUCT EVENT WORK_OF_ART LAW LANGUAGE".split())
NUMBERS = frozenset("DATE TIME PERCENT MONEY QUANTITY ORDINAL CARDINAL".split())
LABELS = {"names": NAMES, "all": NAMES | NUMBERS}  # by a recipe's `entities`


class Mention(NamedTuple):
    """An entity's place among a text's tokens, end exclusive."""

    start: int
    end: int
    label: str


class Entity(TypedDict):
    placeholder: str
    label: str
    text: str
    tokens: list[str]


class Placeholders(NamedTuple):
    table: list[Entity]
    passage: list[str]
    answer: list[str]
    question: list[str]


def replace_entities(
    passage: str,
    spans: Sequence[Span],
    mentions: Iterable[Mention],
    answer: Span,
    question: Sequence[str],
) -> Placeholders:
    """Replace the mentions in the passage and its answer, and the same words in the question."""
    tokens = [passage[start:end] for start, end in spans]
    taken = {*tokens, *question}  # text that looks like a placeholder keeps its spelling to itself
    table: dict[tuple[str, ...], Entity] = {}
    replaced: list[str | None] = list(tokens)
    for start, end, label in _cut_at(mentions, answer):
        words = tuple(tokens[start:end])
        if words not in table:
            name = _free_name(label, taken)
            taken.add(name)
            text = passage[spans[start][0] : spans[end - 1][1]]
            table[words] = Entity(placeholder=name, label=label, text=text, tokens=list(words))
        replaced[start:end] = [table[words]["placeholder"], *[None] * (end - start - 1)]
    before, inside, after = (
        [token for token in replaced[start:end] if token is not None]
        for start, end in pairwise((0, *answer, len(tokens)))
    )
    return Placeholders(
        list(table.values()), [*before, MASK, *after], inside, _replace_known(question, table)
    )


def _cut_at(mentions: Iterable[Mention], answer: Span) -> Iterator[Mention]:
    """Cut each mention that crosses an edge of the answer."""
    for start, end, label in mentions:
        edges = [start, *(edge for edge in answer if start < edge < end), end]
        yield from (Mention(left, right, label) for left, right in pairwise(edges))


def _free_name(label: str, taken: Collection[str]) -> str:
    return next(name for number in count(1) if (name := f"{label}_{number}") not in taken)


def _replace_known(tokens: Sequence[str], table: dict[tuple[str, ...], Entity]) -> list[str]:
    longest_first = sorted(table, key=len, reverse=True)
    first_words = {words[0] for words in table}
    replaced = []
    place = 0
    while place < len(tokens):
        options = longest_first if tokens[place] in first_words else ()
        found = next((w for w in options if tuple(tokens[place : place + len(w)]) == w), None)
        replaced.append(table[found]["placeholder"] if found else tokens[place])
        place += len(found) if found else 1
    return replaced
