"""BERTScore (Zhang et al. 2020), as the `bert-score` package gives it without idf or rescaling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment, option, ratio

if TYPE_CHECKING:
    from qgbench.metrics.embeddings import Embedder

MODEL, MULTILINGUAL = "FacebookAI/roberta-large", "google-bert/bert-base-multilingual-cased"


@dataclass
class BertScore(Metric):
    bertscore_model: str | None = option(
        str, "MODEL", "[default: roberta-large, or else multilingual BERT]"
    )
    bertscore_layer: int | None = option(int, "N", "[default: the usual one for that model]")

    outputs = {
        "bertscore_precision": Output("BERTScore P", compared=False),
        "bertscore_recall": Output("BERTScore R", compared=False),
        "bertscore_f1": Output("BERTScore F1"),
    }
    text = "natural"
    case_sensitive = True

    @cached_property
    def _embedder(self) -> "Embedder":
        from qgbench.metrics.embeddings import Embedder

        usual = MODEL if self.language.is_english else MULTILINGUAL
        return Embedder(self.bertscore_model or usual, self.bertscore_layer)

    def count(self, segments: Sequence[Segment]) -> Array:
        """With several references, each of the three is the best that any gives."""
        pairs = [(s.prediction.strip(), text.strip()) for s in segments for text in s.references]
        precision, recall = self._embedder.matched(pairs).T
        scores = np.column_stack(
            [precision, recall, ratio(2 * precision * recall, precision + recall)]
        )
        firsts = np.cumsum([0, *(len(s.references) for s in segments[:-1])])
        return np.column_stack([np.maximum.reduceat(scores, firsts), np.ones(len(segments))])

    def signature(self) -> str:
        return f"bertscore:{self._embedder.name},layer={self._embedder.layer}"
