"""Answerability: whether a question leads an extractive reader back to its answer."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts, option

if TYPE_CHECKING:
    from qgbench.metrics.extractive_qa import Reader

READER = "distilbert/distilbert-base-cased-distilled-squad"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


@dataclass(frozen=True)
class Answerability:
    """How well a reader finds each row's answer from the prediction, and from the gold question."""

    reader: str
    exact_match: float
    f1: float
    gold_exact_match: float
    gold_f1: float


@dataclass
class ReaderAgreement(Metric):
    """SQuAD's exact match and F1 between the given answer and the one that a reader finds."""

    reader: str | None = option(
        str, "MODEL", f"The extractive QA model that checks answerability.  [default: {READER}]"
    )

    outputs = {
        "answerability_em": Output("answerability EM"),
        "answerability_f1": Output("answerability F1"),
    }
    needs = frozenset({"paragraph", "answer"})
    text = "natural"
    english_only = True

    @cached_property
    def _model(self) -> "Reader":
        from qgbench.metrics.extractive_qa import Reader

        return Reader.trained(self.reader or READER)

    def count(self, segments: Sequence[Segment]) -> Array:
        """Give the exact match and F1 for the prediction, then both for the gold question."""
        paragraphs = [s.paragraph for s in segments]
        gold_questions = [s.references[0] if s.references else "" for s in segments]
        from_predicted = self._model.answer([s.prediction for s in segments], paragraphs)
        from_gold = self._model.answer(gold_questions, paragraphs)
        scores = [
            (*answer_scores(ours, [segment.answer]), *answer_scores(gold, [segment.answer]))
            for segment, ours, gold in zip(segments, from_predicted, from_gold, strict=True)
        ]
        return mean_counts(np.array(scores) / 100)

    def signature(self) -> str:
        return f"reader:{self._model.name}"

    def details(self, segments: Sequence[Segment], counts: Array) -> dict[str, Any]:
        if not segments[0].references:
            return {}
        means = (100 * counts.mean(0)[:4]).tolist()
        return {"answerability": Answerability(self._model.name, *means)}


def answer_scores(found: str, expected: Sequence[str]) -> tuple[float, float]:
    """Compute SQuAD's exact match and F1 (Rajpurkar et al. 2016), each against the best answer."""
    ours = _words(found)
    golds = list(map(_words, expected))
    exact_match = 100.0 if ours in golds else 0.0
    return exact_match, max(_f1(ours, gold) for gold in golds)


def _f1(ours: Sequence[str], gold: Sequence[str]) -> float:
    shared = (Counter(ours) & Counter(gold)).total()
    return 200 * shared / (len(ours) + len(gold)) if shared else 0.0


def _words(answer: str) -> list[str]:
    return re.sub(r"\b(?:an?|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()
