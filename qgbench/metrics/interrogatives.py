"""Interrogative recall: how often a prediction has its gold question's type."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import eq
from typing import Any

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment
from qgbench.text.language import Language
from qgbench.text.question_words import EMPTY, type_names


@dataclass(frozen=True)
class Recall:
    recall: float | None  # None when no gold question has the type
    support: int


class InterrogativeRecall(Metric):
    outputs = {"same_interrogative": Output("interrogative recall")}
    needs = frozenset({"reference"})
    text = "tokenised"

    @classmethod
    def knows(cls, language: Language) -> bool:
        return language.has_question_words

    def count(self, segments: Sequence[Segment]) -> Array:
        return np.array([(hit, 1) for hit in map(eq, *self.labels(segments).values())], float)

    def labels(self, segments: Sequence[Segment], counts: Any = None) -> dict[str, list[str]]:
        keywords, question_type = self.keyword_queries, self.language.question_type
        return {
            "prediction_type": [question_type(s.prediction, keywords) for s in segments],
            "reference_type": [question_type(s.references[0], keywords) for s in segments],
        }

    def details(self, segments: Sequence[Segment], counts: Array) -> dict[str, Any]:
        names = type_names(self.keyword_queries)
        pairs = Counter(zip(*self.labels(segments).values(), strict=True))
        matrix = {gold: {ours: pairs[ours, gold] for ours in (*names, EMPTY)} for gold in names}
        supports = {name: sum(row.values()) for name, row in matrix.items()}
        recalls = {k: Recall(100 * matrix[k][k] / n if n else None, n) for k, n in supports.items()}
        return {"interrogative_recall": recalls, "interrogative_confusion": matrix}
