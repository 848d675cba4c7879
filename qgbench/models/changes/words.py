"""A row as words: what a change takes and gives, and what a codec encodes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import NamedTuple

Undo = Callable[[list[str]], list[str]]  # from a generated question's words to plain ones
PARTS = ("before", "inside", "after", "answer", "question")


class Word(NamedTuple):
    text: str
    pos: str = ""  # only the answer's sentence and the question are tagged
    ner: str = "O"
    is_symbol: bool = False  # such as PERSON_1, which a model must keep as it is written
    features: Mapping[str, str] = MappingProxyType({})  # the user's own, by their keys


@dataclass(frozen=True)
class Words:
    """The passage is `before`, `inside` and `after`. `inside` stands in the answer's place."""

    before: list[Word]
    inside: list[Word]
    after: list[Word]
    answer: list[Word]  # for a model that reads it apart from the passage
    question: list[Word]
    undo: Undo = lambda tokens: tokens

    @property
    def passage(self) -> list[Word]:
        return [*self.before, *self.inside, *self.after]

    def replace(self, **parts: list[Word]) -> "Words":
        """Give the row with other words in some parts."""
        return replace(self, **parts)  # type: ignore[arg-type]

    def map(self, change: Callable[[list[Word]], Iterable[Word]]) -> "Words":
        """Change every part in the same way."""
        return self.replace(**{part: list(change(getattr(self, part))) for part in PARTS})

    def with_undo(self, undo: Undo) -> "Words":
        """Add the way back from the latest change. It runs before those of earlier ones."""
        earlier = self.undo
        return replace(self, undo=lambda tokens: earlier(undo(tokens)))


def texts(words: Iterable[Word]) -> list[str]:
    return [word.text for word in words]


def lowered(words: Iterable[Word]) -> list[str]:
    return [word.text if word.is_symbol else word.text.lower() for word in words]
