"""Wrong options for a question: the most plausible that pass the check."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice

import torch

from qgbench.base.errors import counted
from qgbench.generation.distractors import OptionPool
from qgbench.generation.instructing import Instructor
from qgbench.generation.numbers import altered
from qgbench.generation.option_check import OptionCheck, is_plainly_right
from qgbench.generation.phrases import Phrase
from qgbench.generation.question import Question, gives_away
from qgbench.generation.sameness import is_same, stems

log = logging.getLogger(__name__)

# Cosines of a document's phrase with the answer.
PLAUSIBLE = 0.3  # to come before a chat model's options
TOLERABLE = 0.15  # to be offered at all
_CHECKS = 3  # for each option that is wanted


class WrongOptions:
    """Takes options from the document, then makes numbers, then asks the model if it can."""

    def __init__(
        self, wanted: int, device: torch.device, instructor: Instructor | None, model_first: bool
    ) -> None:
        self.wanted = wanted
        self._instructor = instructor
        self._model_first = model_first
        self._check = OptionCheck(device)

    def of(self, question: Question, pool: OptionPool | None, guesses: bool = True) -> list[str]:
        """`guesses` allows the last resort, an encoder-decoder's, which are slow and often poor."""
        assert pool
        answer = pool.answer_phrase(question)
        options: list[str] = []
        seen = [question["answer"]]

        def is_new(option: str) -> bool:
            if any(is_same(option, other) for other in seen) or not _may_be_offered(
                option, question
            ):
                return False
            seen.append(option)
            return True

        fresh = islice(
            filter(is_new, self._candidates(question, answer, pool, guesses)), _CHECKS * self.wanted
        )
        while part := list(islice(fresh, self.wanted - len(options))):
            options += self._check.wrong(question, part, pool.evidence, bool(answer.column))
        return options

    def _candidates(
        self, question: Question, answer: Phrase, pool: OptionPool, guesses: bool
    ) -> Iterator[str]:
        if self._model_first and self._instructor and self._instructor.lists:
            yield from self._written(question)
        cosines = self._by_meaning(question, pool.alike(answer, question))
        if answer.column:  # whose cells are of one kind, whatever they say
            yield from cosines
        yield from (option for option, cosine in cosines.items() if cosine >= PLAUSIBLE)
        if answer.answer_kind == "fact":
            yield from altered(answer.text)
        if self._instructor and self._instructor.lists and not self._model_first:
            yield from self._written(question)
        yield from (option for option, cosine in cosines.items() if cosine >= TOLERABLE)
        if self._instructor and not self._instructor.lists and guesses:
            yield from self._by_meaning(question, self._written(question))

    def _by_meaning(self, question: Question, options: Sequence[str]) -> dict[str, float]:
        """Give each option's cosine with the answer, the nearest first."""
        if not options:
            return {}
        cosines = self._check.meanings.cosines(question["answer"], options)
        return dict(sorted(zip(options, cosines, strict=True), key=lambda pair: -pair[1]))

    def _written(self, question: Question) -> list[str]:
        written = self._instructor.options(question) if self._instructor else []
        answer = question["answer"]
        longest = 2 * len(answer.split()) + 2
        return [_shaped_like(answer, each) for each in written if len(each.split()) <= longest]


def _may_be_offered(option: str, question: Question) -> bool:
    is_echo = gives_away(question["question"], option) or stems(option) <= stems(
        question["question"]
    )
    return not (is_echo or is_plainly_right(question, option))


def _shaped_like(answer: str, option: str) -> str:
    """Give an option the answer's first letter's case, so that neither stands out."""
    if answer[0].isupper():
        return option[0].upper() + option[1:]
    return option[0].lower() + option[1:] if option[1:].islower() else option


def warn_of_lacking(questions: Iterator[Question], wanted: int) -> Iterator[Question]:
    lacking = 0
    for question in questions:
        lacking += len(question["distractors"]) < wanted
        yield question
    if lacking:
        log.warning(
            "For %s, there are fewer than %s of the answer's kind that pass the check.",
            counted(lacking, "question"),
            counted(wanted, "wrong option"),
        )
