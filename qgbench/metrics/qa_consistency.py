"""Without a reference: does the passage answer the question, and with the given answer?"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.metric import Array, Metric, Output, Segment

if TYPE_CHECKING:
    from qgbench.metrics.extractive_qa import Belief, Reader
    from qgbench.metrics.generative_qa import GenerativeReader, Triple

EXTRACTIVE, GENERATIVE = "deepset/roberta-base-squad2", "google/flan-t5-base"


class QAConsistency(Metric):
    outputs = {"qa_consistency": Output("QA consistency"), "qa_answerable": Output("QA answerable")}
    needs, text, runs = frozenset({"paragraph", "answer"}), "natural", "extra"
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
            self._known[triple] = combined(triple, belief, log_p)
        return np.array([(*self._known.get(triple, (0, 0)), 1) for triple in triples], float)

    def signature(self) -> str:
        return f"qa-consistency:{','.join(reader.name for reader in self._readers)}"


def combined(triple: "Triple", belief: "Belief", log_p: Any) -> tuple[float, float]:
    f1 = sum(p * answer_scores(text, [triple[2]])[1] for text, p in belief.spans) / 100
    answerable = 1 / (1 + math.exp(-belief.log_odds / 2))
    return answerable * (f1 + math.exp(sum(log_p[0]) / len(log_p[0]))) / 2, answerable


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
