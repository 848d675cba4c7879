"""Wrong options for a question: the most plausible that pass the check."""

import logging
import re
from collections.abc import Iterator
from itertools import islice

import torch

from qgbench.annotate.entities import NUMBERS
from qgbench.base.errors import counted
from qgbench.generation.distractors import OptionPool
from qgbench.generation.instructing import Instructor
from qgbench.generation.kinds import LONG_KINDS
from qgbench.generation.numbers import altered
from qgbench.generation.option_check import OptionCheck, is_plainly_right
from qgbench.generation.phrases import Phrase
from qgbench.generation.question import Question, gives_away
from qgbench.generation.sameness import is_same, stems

log = logging.getLogger(__name__)

# The cosine with the answer that a document's phrase needs. One below it gives the answer away.
PLAUSIBLE = 0.35
PLAUSIBLE_CLAUSE = 0.45
_AMOUNT = re.compile(r"\d[\d.,]*(?: ?[^\s\d]+)?")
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

    def of(self, question: Question, pool: OptionPool | None) -> list[str]:
        assert pool
        answer = pool.answer_phrase(question)
        are_keys = bool(answer.column) or answer.kind.startswith("code")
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
            filter(is_new, self._candidates(question, answer, pool)), _CHECKS * self.wanted
        )
        while part := list(islice(fresh, self.wanted - len(options))):
            options += self._check.wrong(question, part, pool.evidence, are_keys)
        return options

    def _candidates(self, question: Question, answer: Phrase, pool: OptionPool) -> Iterator[str]:
        if self._model_first:
            yield from self._written(question)
        alike = pool.alike(answer, question)
        cosines = self._check.meanings.cosines(question["answer"], list(alike)) if alike else []
        least = PLAUSIBLE_CLAUSE if answer.kind in LONG_KINDS else PLAUSIBLE
        merits = {
            option: cosine + _are_peers(answer, phrase)
            for (option, phrase), cosine in zip(alike.items(), cosines, strict=True)
        }
        plausible = sorted(
            (each for each in merits if merits[each] >= least), key=lambda each: -merits[each]
        )
        if answer.kind in NUMBERS or _AMOUNT.fullmatch(answer.text):
            made = altered(answer.text, is_count=answer.kind not in ("DATE", "term"))
            plausible[self.wanted : self.wanted] = made
        yield from plausible
        if not self._model_first:
            yield from self._written(question)

    def _written(self, question: Question) -> list[str]:
        written = self._instructor.options(question) if self._instructor else []
        answer = question["answer"]
        longest = 2 * len(answer.split()) + 2
        return [_shaped_like(answer, each) for each in written if len(each.split()) <= longest]


def _are_peers(answer: Phrase, other: Phrase) -> bool:
    """Tell whether two are of so narrow a kind that either is plausible, whatever it says."""
    is_narrow = answer.kind in ("PERSON", "DATE") or answer.kind.startswith(("code ", "name "))
    return bool(answer.column) or (is_narrow and answer.kind == other.kind)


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
