"""What `score` and `compare` are asked for: the gold rows, and how to measure against them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import eq

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError, some
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame, as_file
from qgbench.metrics.metric import Metric
from qgbench.metrics.registry import METRICS, choose_metrics
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.given import Given, GivenRows
from qgbench.scoring.gold import Gold
from qgbench.scoring.matching import align, find_gold
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.protocols import choose_protocols
from qgbench.scoring.references import GOLD_FIELDS, given_gold
from qgbench.scoring.residue import strip_residue

_SQUAD_SIZES = 11_877, 10_570, 75_722
_SPANS_ONLY = ("The predictions fit the data only without its answers that aren't spans.",)
Names = str | Iterable[str] | None


@dataclass
class GoldRequest:
    references: Given | GivenRows | None
    sources: Given | None
    answers: Given | None
    tokenize: bool | None
    reference_field: str | None
    data: StrPath | Frame | None
    split: str | None
    source: StrPath | Iterable[StrPath]
    columns: Mapping[str, str] | None

    def __post_init__(self) -> None:
        self.source = listed(self.source)  # it may be an iterator

    def find(self, predictions: Predictions, labels: bool = False) -> Gold:
        names_data = self.data is not None or self.split or self.source or self.columns
        if self.references is not None or self.reference_field:
            if names_data:
                raise QGBenchError(
                    "--references and --reference-field replace --data, --split, --source and "
                    "--column, so give one or the other. The file of source sentences is --sources."
                )
            return self._given(predictions)
        if self.sources is not None or self.answers is not None or self.tokenize is False:
            raise QGBenchError(
                "--sources, --answers and untokenised scoring go with --references. "
                "A data set's own files are given with --source."
            )
        own = None if names_data else predictions.rows.field(*GOLD_FIELDS)
        # A file's own references are meant only if it can't be for SQuAD.
        if own and not (predictions.ids or len(predictions.texts) in _SQUAD_SIZES):
            return self._own(predictions, own)
        gold = self._of_data(predictions, labels)
        if own and predictions.ids and set(predictions.ids).isdisjoint(gold.ids):
            return self._own(predictions, own)
        return gold

    def _own(self, predictions: Predictions, field: str) -> Gold:
        note = (
            f"The references are the file's own field {field!r}. --reference-field names another."
        )
        return replace(replace(self, reference_field=field)._given(predictions), notes=(note,))

    def _given(self, predictions: Predictions) -> Gold:
        own = self.references is None
        if own and predictions.rows.field(self.reference_field or "") == predictions.field:
            raise QGBenchError(
                f"{predictions.origin} has no field {self.reference_field!r} beside the "
                "predictions'. Check --reference-field and --field, or give --references."
            )
        references = predictions.rows if self.references is None else self.references
        more = self.sources, self.answers, self.tokenize, self.reference_field
        return given_gold(references, *more, predictions.ids)

    def _of_data(self, predictions: Predictions, labels: bool) -> Gold:
        from qgbench.scoring.data_sets import DataSet

        columns = self.columns
        if isinstance(self.data, Mapping):  # a DatasetDict has its own splits
            columns = {"split": "split", **(columns or {})}
        with as_file(predictions.data or "squad" if self.data is None else self.data) as data:
            found = DataSet(data, listed(self.source), columns)
            split = self.split or (predictions.data and "test")
            # 0.1.0 left non-spans out of an MS MARCO file, and predictions for that still fit.
            other = found.spans_only()
            for each, notes in [(found, ()), (other, _SPANS_ONLY)] if other else ():
                with suppress(QGBenchError):
                    align(predictions, gold := find_gold(each, predictions, split, labels), False)
                    return replace(gold, notes=gold.notes + notes)
            return find_gold(found, predictions, split, labels)


class Scorer:
    """Several systems share one, so that a metric loads its model once."""

    def __init__(
        self,
        metrics: Names = None,
        protocols: Names = None,
        reader: StrPath | None = None,
        strip: bool = False,
    ) -> None:
        # Naming a reader asks for answerability too.
        self._names = choose_metrics(listed(metrics) + ["answerability"] * bool(reader))
        self._protocols, self._reader = listed(protocols), reader and str(reader)
        self._metrics: Sequence[Metric] = ()
        self._strip = strip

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
        if self._strip:
            texts, gold = strip_residue(texts, strict=True)[0], _stripped(gold)
        return Evaluation(gold.select(rows), texts, self._metrics, protocols, had_ids)


def _stripped(gold: Gold) -> Gold:
    """A data set's own questions have no residue, but a file of references may."""
    if gold.data:
        return replace(gold, stripped=True)
    texts = iter(strip_residue([text for row in gold.questions for text in row])[0])
    questions = [tuple(next(texts) for _ in row) for row in gold.questions]
    return replace(gold, stripped=True, questions=questions)
