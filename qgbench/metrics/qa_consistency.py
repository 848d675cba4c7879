"""Without a reference: does the passage answer the question, and with the given answer?"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts
from qgbench.text.stop_words import STOP_WORDS

if TYPE_CHECKING:
    from qgbench.metrics.extractive_qa import Belief, Reader
    from qgbench.metrics.generative_qa import GenerativeReader, Triple

EXTRACTIVE = "deepset/roberta-base-squad2"
GENERATIVE = "google/flan-t5-base"


class QAConsistency(Metric):
    """Two readers' belief that the passage answers the question with the given answer."""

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
        """The scores found so far, since several systems often ask the same question."""
        return {}

    def count(self, segments: Sequence[Segment]) -> Array:
        triples = [(s.prediction, s.paragraph, s.answer) for s in segments]
        unknown = (triple for triple in dict.fromkeys(triples) if triple not in self._known)
        self._read([triple for triple in unknown if all(map(_has_words, triple))])
        return mean_counts([self._known.get(triple, (0, 0)) for triple in triples])

    def signature(self) -> str:
        return f"qa-consistency:{','.join(reader.name for reader in self._readers)}"

    def _read(self, triples: "Sequence[Triple]") -> None:
        extractive, generative = self._readers
        questions = [question for question, _, _ in triples]
        passages = [passage for _, passage, _ in triples]
        beliefs = extractive.beliefs(questions, passages)
        log_probabilities = generative.log_probabilities(triples)
        for triple, belief, log_p in zip(triples, beliefs, log_probabilities, strict=True):
            self._known[triple] = _combined(triple[2], belief, log_p)


def _combined(answer: str, belief: "Belief", log_probability: float) -> tuple[float, float]:
    """Compute the consistency and the answerability of one question.

    The form and both temperatures were chosen on QG-Bench and Quiz Design.
    """
    answerable = (1 + math.tanh(belief.log_odds / 8)) / 2  # the sigmoid of a quarter of the odds
    found = sum(share * _overlap(span, answer) for span, share in belief.spans)
    return (answerable * found + math.exp(log_probability / 2)) / 2, answerable


def _overlap(span: str, answer: str) -> float:
    """Average F1 with how far the shorter lies within the longer, which suits a reworded answer."""
    ours = _content_words(span)
    theirs = _content_words(answer)
    within = len(ours & theirs) / max(1, min(len(ours), len(theirs)))
    return (answer_scores(span, [answer])[1] / 100 + within) / 2


def _content_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - STOP_WORDS


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
