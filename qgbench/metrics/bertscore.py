"""BERTScore (Zhang et al. 2020), as the `bert-score` package gives it without idf or rescaling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qgbench.metrics.metric import (
    Array,
    Metric,
    Output,
    Segment,
    best_of_references,
    mean_counts,
    option,
    ratio,
)

if TYPE_CHECKING:
    from qgbench.metrics.embeddings import Embedder

MODEL = "FacebookAI/roberta-large"
# The package's choices. It gives every other language the multilingual model.
MODELS = {"en": MODEL, "zh": "google-bert/bert-base-chinese", "tr": "dbmdz/bert-base-turkish-cased"}
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"


@dataclass
class BertScore(Metric):
    """How near each piece of one question is to a piece of the other, in an encoder's space."""

    bertscore_model: str | None = option(
        str, "MODEL", "[default: bert-score's for the language, such as roberta-large]"
    )
    bertscore_layer: int | None = option(int, "N", "[default: the usual one for that model]")

    outputs = {
        "bertscore_precision": Output("BERTScore P", compared=False),
        "bertscore_recall": Output("BERTScore R", compared=False),
        "bertscore_f1": Output("BERTScore F1"),
    }
    text = "natural"
    case_sensitive = True
    spaced = True  # RoBERTa's first word has a space before it
    exact = False  # a CPU may use bfloat16

    @cached_property
    def _embedder(self) -> "Embedder":
        from qgbench.metrics.embeddings import embedder_of

        model = self.bertscore_model or MODELS.get(self.language.code, MULTILINGUAL)
        return embedder_of(model, self.bertscore_layer, self.spaced, self.exact)

    def count(self, segments: Sequence[Segment]) -> Array:
        """Give precision, recall and F1, each the best that any reference gives."""
        pairs = [(s.prediction.strip(), text.strip()) for s in segments for text in s.references]
        precision, recall = self._embedder.matched(pairs).T
        f1 = ratio(2 * precision * recall, precision + recall)
        scores = np.column_stack([precision, recall, f1])
        return mean_counts(best_of_references(scores, segments))

    def signature(self) -> str:
        return f"bertscore:{self._embedder.name},layer={self._embedder.layer}"
