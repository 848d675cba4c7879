"""What the predict loop needs from anything that asks questions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from qgbench.annotate.taggers import Annotation
from qgbench.models.base import Row
from qgbench.models.prompted.prompts import COLUMNS


class Reply(NamedTuple):
    """What a generator made of one row."""

    questions: list[str]  # distinct and never blank, the best first
    cut: bool = False  # the passage was cut around its answer to fit the model's window
    dropped_placeholders: int = 0  # left out of the questions, for want of an entity
    failure: str = ""  # why there is no question, where asking again might bring one


class Generator(ABC):
    """Turns passages and answers into ranked questions."""

    annotation = Annotation()  # how its rows must be annotated

    @abstractmethod
    def ask(self, rows: Sequence[Row], wanted: int = 1) -> Iterator[dict[int, Reply]]:
        """Yield batches of replies by the rows' indices, each with at most `wanted` questions.

        Asking for only the rows that some batches leave over gives the remaining batches.
        """

    @property
    def columns(self) -> Sequence[str]:
        """The prepared columns that it reads."""
        return COLUMNS

    @property
    def needs_spans(self) -> bool:
        """Whether each answer must be a span of its passage."""
        return False


def reads_annotations(columns: Iterable[str]) -> bool:
    """Tell whether any of these columns comes from a tagger, and not from the text alone."""
    return not set(columns) <= {*COLUMNS, "question"}


def distinct(questions: Iterable[str]) -> list[str]:
    """Keep the first of each question, and none that is blank."""
    return [question for question in dict.fromkeys(questions) if question.strip()]
