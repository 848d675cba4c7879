"""Without a reference: does the passage answer the question, and with the given answer?"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.inclusion import STOP_WORDS
from qgbench.metrics.metric import Array, Metric, Output, Segment

if TYPE_CHECKING:
    from qgbench.metrics.extractive_qa import Belief, Reader
    from qgbench.metrics.generative_qa import GenerativeReader, Triple

EXTRACTIVE, GENERATIVE = "deepset/roberta-base-squad2", "google/flan-t5-base"


class QAConsistency(Metric):
    outputs = {"qa_consistency": Output("QA consistency"), "qa_answerable": Output("QA answerable")}
    needs = frozenset({"paragraph", "answer"})
    text = "natural"
    english_only = True
    device: Any = None  # a GPU if there is one

    @cached_property
    def _readers(self) -> "tuple[Reader, GenerativeReader]":
        from qgbench.metrics.extractive_qa import Reader
        from qgbench.metrics.generative_qa import GenerativeReader

        return Reader.trained(EXTRACTIVE, self.device), GenerativeReader(GENERATIVE, self.device)

    @cached_property
    def _known(self) -> "dict[Triple, tuple[float, float]]":
        """Several systems often ask the same question."""
        return {}

    def count(self, segments: Sequence[Segment]) -> Array:
        triples = [(s.prediction, s.paragraph, s.answer) for s in segments]
        new = [
            t for t in dict.fromkeys(triples) if t not in self._known and all(map(_has_words, t))
        ]
        extractive, generative = self._readers
        beliefs = extractive.beliefs([t[0] for t in new], [t[1] for t in new])
        for triple, belief, log_p in zip(
            new, beliefs, generative.log_probabilities(new), strict=True
        ):
            self._known[triple] = _combined(triple[2], belief, log_p)
        return np.array([(*self._known.get(triple, (0, 0)), 1) for triple in triples], float)

    def signature(self) -> str:
        return f"qa-consistency:{','.join(reader.name for reader in self._readers)}"


def _combined(answer: str, belief: "Belief", log_probability: float) -> tuple[float, float]:
    """The form and both temperatures were chosen on QG-Bench and Quiz Design."""
    answerable = (1 + math.tanh(belief.log_odds / 8)) / 2  # the sigmoid of a quarter of the odds
    found = sum(share * _overlap(span, answer) for span, share in belief.spans)
    return (answerable * found + math.exp(log_probability / 2)) / 2, answerable


def _overlap(span: str, answer: str) -> float:
    """F1, and how far the shorter lies within the longer, which suits an answer in other words."""
    ours, theirs = (set(re.findall(r"\w+", text.lower())) - STOP_WORDS for text in (span, answer))
    within = len(ours & theirs) / max(1, min(len(ours), len(theirs)))
    return (answer_scores(span, [answer])[1] / 100 + within) / 2


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
