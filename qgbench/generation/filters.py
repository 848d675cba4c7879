"""Ways to leave out poor questions, one at a time as they come."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from qgbench.base.errors import QGBenchError, counted
from qgbench.generation.question import Question, are_alike, is_usable
from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.extractive_qa import Reader

log = logging.getLogger(__name__)

_READ_AT_ONCE = 256

Tag = TypeVar("Tag")  # whatever travels with a question


class ReaderFilter:
    """Keeps the questions whose answer a reader finds with at least a certain F1."""

    def __init__(self, reader: Reader, min_f1: float) -> None:
        self._reader = reader
        self._min_f1 = min_f1
        self._asked = 0
        self._kept = 0

    def kept(self, questions: Iterator[tuple[Tag, Question]]) -> Iterator[tuple[Tag, Question]]:
        while part := list(islice(questions, _READ_AT_ONCE)):
            self._asked += len(part)
            found = self._reader.answer(
                [each["question"] for _, each in part], [each["context"] for _, each in part]
            )
            for (tag, question), answer in zip(part, found, strict=True):
                _, f1 = answer_scores(answer, [question["answer"]])
                if f1 >= self._min_f1:
                    self._kept += 1
                    yield tag, question | {"f1": f1}

    def report(self) -> None:
        asked = counted(self._asked, "question")
        log.info("The reader's check kept %s of %s.", f"{self._kept:,}", asked)


class FaultFilter:
    """Leaves out a question that gives its answer away, or repeats one about another answer."""

    def __init__(self) -> None:
        self._dropped = 0
        self._of_paragraph: list[Question] = []

    def keeps(self, question: Question) -> bool:
        if self._of_paragraph and self._of_paragraph[0]["context"] != question["context"]:
            self._of_paragraph = []
        others = (each for each in self._of_paragraph if each["answer"] != question["answer"])
        if not is_usable(question) or any(are_alike(question, other) for other in others):
            self._dropped += 1
            return False
        self._of_paragraph.append(question)
        return True

    def report(self) -> None:
        if self._dropped:
            dropped = counted(self._dropped, "question")
            log.info("Left out: %s that gave the answer away or repeated another.", dropped)


def required(questions: Iterable[Question]) -> Iterator[Question]:
    """Pass the questions on, and refuse to end without any."""
    is_empty = True
    for question in questions:
        is_empty = False
        yield question
    if is_empty:
        raise QGBenchError(
            "Every question was left out. Try another --model, a lower --min-f1, or answers of "
            "your own in a table with the columns context and answer."
        )
