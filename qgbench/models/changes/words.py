"""A row as words: what a change takes and gives, and what a codec encodes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from qgbench.models.base import Row

Undo = Callable[[list[str]], list[str]]  # from a generated question's words to plain ones


class Word(NamedTuple):
    text: str
    pos: str = ""  # only the answer's sentence and the question are tagged
    ner: str = "O"
    is_symbol: bool = False  # such as PERSON_1, which a model must keep as it is written


@dataclass(frozen=True)
class Words:
    """The passage is `before`, `inside` and `after`. `inside` stands in the answer's place."""

    before: list[Word]
    inside: list[Word]
    after: list[Word]
    answer: list[Word]  # for a model that reads it apart from the passage
    question: list[Word]
    row: Row  # the prepared columns, unchanged
    undo: Undo = list

    @property
    def passage(self) -> list[Word]:
        return [*self.before, *self.inside, *self.after]

    def with_undo(self, undo: Undo) -> "Words":
        """Add the way back from the latest change. It runs before those of earlier ones."""
        earlier = self.undo
        return replace(self, undo=lambda tokens: earlier(undo(tokens)))


def texts(words: Iterable[Word]) -> list[str]:
    return [word.text for word in words]


def untokenized(row: Row, whole_paragraph: bool) -> Words:
    """Give each part's text as one word, which needs no annotation and loses no space."""
    if whole_paragraph:
        text, start = row["paragraph"], row["answer_start"]
    else:
        text, start = row["passage"], row["answer_start"] - row["passage_start"]
    parts = text[:start], row["answer"], text[start + len(row["answer"]) :], row["question"]
    before, answer, after, question = ([Word(part.strip())] for part in parts)
    return Words(before, answer, after, answer, question, row)
