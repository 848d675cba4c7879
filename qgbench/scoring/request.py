"""What `score` and `compare` are asked for: the gold rows, and how to measure against them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import eq

from qgbench.base.errors import QGBenchError, some
from qgbench.base.validation import listed
from qgbench.io.files import StrPath
from qgbench.metrics.metric import Metric
from qgbench.metrics.registry import METRICS, choose_metrics
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold
from qgbench.scoring.matching import align, find_gold
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.protocols import choose_protocols
from qgbench.scoring.references import Lines, ReferencesLike, given_gold

Names = str | Iterable[str] | None


@dataclass(frozen=True)
class GoldRequest:
    references: ReferencesLike | None = None
    sources: Lines | None = None
    answers: Lines | None = None
    tokenize: bool | None = None
    data: StrPath | None = None
    split: str | None = None
    source: StrPath | Iterable[StrPath] = ()

    def find(self, predictions: Predictions, labels: bool = False) -> Gold:
        if self.references is not None:
            if self.data or self.split or self.source:
                raise QGBenchError(
                    "--references replaces --data, --split and --source, so give one or the other. "
                    "The file of source sentences is --sources."
                )
            return given_gold(self.references, self.sources, self.answers, self.tokenize)
        if self.sources is not None or self.answers is not None or self.tokenize is False:
            raise QGBenchError(
                "--sources, --answers and untokenised scoring go with --references. "
                "A data set's own files are given with --source."
            )
        from qgbench.scoring.data_sets import DataSet

        data = DataSet(self.data or predictions.data or "squad", listed(self.source))
        return find_gold(data, predictions, self.split or (predictions.data and "test"), labels)


class Scorer:
    """Several systems share one, so that a metric loads its model once."""

    def __init__(
        self, metrics: Names = None, protocols: Names = None, reader: StrPath | None = None
    ) -> None:
        # Naming a reader asks for answerability too.
        self._names = choose_metrics(listed(metrics) + ["answerability"] * bool(reader))
        self._protocols, self._reader = listed(protocols), reader and str(reader)
        self._metrics: Sequence[Metric] = ()

    def evaluate(self, predictions: Predictions, gold: Gold, subset: bool = False) -> Evaluation:
        rows, texts = align(predictions, gold, subset)
        asked = (gold.questions[row][0] for row in rows)
        if predictions.passed_over and all(map(eq, texts, asked)):
            raise QGBenchError(
                f"{predictions.origin}: its field 'question' holds the gold questions. Name the "
                f"predictions' with --field NAME: {some(predictions.passed_over, 10)} or question."
            )
        for name in self._names:
            if not gold.offers(METRICS[name].needs):
                raise QGBenchError(
                    f"{name} needs passages or answers. Give --sources and --answers."
                )
        self._metrics = self._metrics or [
            metric(self._reader or None, gold.keyword_queries)
            for name, metric in METRICS.items()
            if name in self._names or (metric.runs == "always" and gold.offers(metric.needs))
        ]
        protocols, had_ids = choose_protocols(self._protocols, gold), predictions.ids is not None
        return Evaluation(gold.select(rows), texts, self._metrics, protocols, had_ids)
