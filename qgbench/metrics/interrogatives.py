"""Interrogative recall: how often a prediction has its gold question's type."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts
from qgbench.text.language import Language
from qgbench.text.question_words import EMPTY, type_names


@dataclass(frozen=True)
class Recall:
    """The recall of one question type, and how many gold questions have that type."""

    recall: float | None  # None when no gold question has the type
    support: int


class InterrogativeRecall(Metric):
    """The share of predictions that have the type of their own row's gold question."""

    outputs = {"same_interrogative": Output("interrogative recall")}
    needs = frozenset({"reference"})
    text = "tokenised"

    @classmethod
    def knows(cls, language: Language) -> bool:
        return language.has_question_words

    def count(self, segments: Sequence[Segment]) -> Array:
        """Give whether the two types agree, and then the place of each among the types."""
        type_of = partial(self.language.question_type, keyword_queries=self.keyword_queries)
        place = self._names.index
        types = [(place(type_of(s.prediction)), place(type_of(s.references[0]))) for s in segments]
        return mean_counts([(predicted == gold, predicted, gold) for predicted, gold in types])

    def labels(self, segments: Sequence[Segment], counts: Array) -> dict[str, list[str]]:
        types = self._types(counts)
        return {
            "prediction_type": [predicted for predicted, _ in types],
            "reference_type": [gold for _, gold in types],
        }

    def details(self, segments: Sequence[Segment], counts: Array) -> dict[str, Any]:
        names = type_names(self.keyword_queries)
        pairs = Counter(self._types(counts))
        confusion = {
            gold: {predicted: pairs[predicted, gold] for predicted in self._names} for gold in names
        }
        recalls = {}
        for name, row in confusion.items():
            support = sum(row.values())
            recalls[name] = Recall(100 * row[name] / support if support else None, support)
        return {"interrogative_recall": recalls, "interrogative_confusion": confusion}

    @property
    def _names(self) -> tuple[str, ...]:
        return (*type_names(self.keyword_queries), EMPTY)

    def _types(self, counts: Array) -> list[tuple[str, str]]:
        """Give the type of each prediction, and that of its gold question."""
        names = self._names
        places = counts[:, 1:3].astype(int).tolist()
        return [(names[predicted], names[gold]) for predicted, gold in places]
