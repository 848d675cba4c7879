"""Answerability: whether a question leads an extractive reader back to its answer."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment, option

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
        asked = [text for s in segments for text in (s.prediction, *s.references, "")[:2]]
        found = self._model.answer(asked, [s.paragraph for s in segments for _ in range(2)])
        scores = [answer_scores(text, [segments[at // 2].answer]) for at, text in enumerate(found)]
        return np.column_stack([np.reshape(scores, (-1, 4)) / 100, np.ones(len(segments))])

    def signature(self) -> str:
        return f"reader:{self._model.name}"

    def details(self, segments: Sequence[Segment], counts: Array) -> dict[str, Any]:
        found = Answerability(self._model.name, *(100 * counts.mean(0)[:4]).tolist())
        return {"answerability": found} if segments[0].references else {}


def answer_scores(found: str, expected: Sequence[str]) -> tuple[float, float]:
    """SQuAD's exact match and F1 (Rajpurkar et al. 2016), each against the best answer."""
    ours, golds = _words(found), list(map(_words, expected))
    shared = [(Counter(ours) & Counter(gold)).total() for gold in golds]
    overlaps = (n and 200 * n / (len(ours) + len(g)) for n, g in zip(shared, golds, strict=True))
    return 100.0 * (ours in golds), float(max(overlaps))


def _words(answer: str) -> list[str]:
    return re.sub(r"\b(?:an?|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()
