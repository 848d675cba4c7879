"""The metrics and protocols that were asked for, applied to one system after another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from operator import eq

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError, some
from qgbench.io.files import StrPath
from qgbench.metrics.function import Function, FunctionMetric, import_function
from qgbench.metrics.metric import Metric
from qgbench.metrics.registry import METRICS, choose_metrics, outputs
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold
from qgbench.scoring.groups import require_one_system
from qgbench.scoring.matching import align
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.protocols import choose_protocols
from qgbench.scoring.residue import strip_residue
from qgbench.scoring.result import ProtocolScores
from qgbench.scoring.seeds import Seeds
from qgbench.text.language import ENGLISH, Language

Names = str | Iterable[str] | None
Metrics = str | Function | Iterable[str | Function] | None
# A user's metric can't go by the name of any other key or column that stands beside it.
_TAKEN = """id system seed rows prediction reference answer prediction_type reference_type
    answer_inclusion"""


class Scorer:
    """Several systems share one, so that a metric loads its model once."""

    def __init__(
        self,
        metrics: Metrics = None,
        protocols: Names = None,
        reader: StrPath | None = None,
        strip: bool = False,
        bertscore: tuple[StrPath | None, int | None] = (None, None),
        per_row: bool = False,
    ) -> None:
        """`bertscore` is its model and layer. With `per_row`, sentence BLEU is added."""
        asked = [metrics] if callable(metrics) else listed(metrics)
        asked = [import_function(m) if isinstance(m, str) and ":" in m else m for m in asked]
        # Naming a metric's model asks for the metric too.
        asked += ["answerability"] * bool(reader) + ["bertscore"] * (bertscore != (None, None))
        self._own = [FunctionMetric(each) for each in asked if callable(each)]
        names = [each for each in asked if isinstance(each, str)]
        choose_metrics(names)  # so that a misspelt one is refused at once
        self._names = names + ["sentence-bleu"] * per_row
        named = {name: METRICS.get(name, Metric) for name in names}
        self._named: dict[str, Metric | type[Metric]] = named | {m.key: m for m in self._own}
        self._protocols, self._strip = listed(protocols), strip
        self._models = reader and str(reader), bertscore[0] and str(bertscore[0]), bertscore[1]
        self._metrics: Sequence[Metric] = ()
        self._language: Language = ENGLISH
        taken = {*outputs(), *_TAKEN.split(), *(each.name for each in fields(ProtocolScores))}
        for metric in self._own:
            if metric.key in taken:
                raise QGBenchError(f"The name {metric.key} is taken. Give your function another.")
            taken.add(metric.key)

    @property
    def bare(self) -> bool:
        """Whether what was asked for is meant to run without references."""
        needs = {need for metric in self._named.values() for need in metric.needs}
        return bool(self._own or "qa-consistency" in self._named) and not needs & {
            "reference",
            "references",
        }

    @property
    def main_key(self) -> str:
        """That of the first metric that was named, or else ROUGE-L."""
        named = (metric for metric in self._named.values() if metric.knows(self._language))
        declared = (metric.outputs.items() for metric in named)
        return next((k for each in declared for k, v in each if v.compared and v.better), "rouge_l")

    def system(self, seeds: Mapping[str, Predictions], gold: Gold, subset: bool = False) -> Seeds:
        require_one_system(list(seeds.values()))
        return Seeds({name: self.evaluate(each, gold, subset) for name, each in seeds.items()})

    def evaluate(self, predictions: Predictions, gold: Gold, subset: bool = False) -> Evaluation:
        flat = predictions.unranked or predictions
        if {*gold.ids} == {*(flat.ids or ())} if gold.has_ids else len(flat.texts) == len(gold.ids):
            predictions = flat  # each of an answer's questions has a reference of its own
        rows, texts = align(predictions, gold, subset)
        asked = (gold.questions[row][:1] for row in rows)
        if predictions.passed_over and all(map(eq, zip(texts), asked)):
            raise QGBenchError(
                f"{predictions.origin}: its field 'question' holds the gold questions. Name the "
                f"predictions' with --field NAME: {some(predictions.passed_over, 10)} or question."
            )
        further: list[list[str]] = []
        if more := predictions.further:
            further = [more[gold.ids[row]] for row in rows] if gold.has_ids else [*more.values()]
        protocols, had_ids = choose_protocols(self._protocols, gold), predictions.ids is not None
        if self._strip:
            texts, gold = strip_residue(texts, strict=True)[0], _stripped(gold)
            further = _stripped_rows(further)
        metrics, gold = self.metrics(gold), replace(gold, notes=(*gold.notes, *self.left_out(gold)))
        return Evaluation(gold.select(rows), texts, metrics, protocols, had_ids, further)

    def metrics(self, gold: Gold, remedy: str = "") -> Sequence[Metric]:
        for name, metric in self._named.items():
            if not gold.offers(metric.needs - {"reference", "references"}):
                remedy = remedy or "Give --sources and --answers."
                raise QGBenchError(f"{name} needs passages or answers. {remedy}")
            if name != "all" and not gold.offers(metric.needs):
                raise QGBenchError(f"{name} needs references, and there are none. {remedy}")
        (reader, model, layer), self._language = self._models, gold.language
        given = {"reader": reader, "bertscore_model": model, "bertscore_layer": layer}
        self._metrics = self._metrics or [
            metric(gold.language, gold.keyword_queries, **{k: given[k] for k in metric.options()})
            for metric in self._wanted(gold).values()
            if metric.knows(gold.language)
        ] + list(self._own)
        return self._metrics

    def left_out(self, gold: Gold) -> list[str]:
        names = ", ".join(k for k, v in self._wanted(gold).items() if not v.knows(gold.language))
        return [f"Left out, for want of a form for {gold.language.name}: {names}."] * bool(names)

    def _wanted(self, gold: Gold) -> dict[str, type[Metric]]:
        chosen = choose_metrics(self._names, gold.language)
        return {
            name: metric
            for name, metric in METRICS.items()
            if name in chosen and gold.offers(metric.needs)
        }


def _stripped(gold: Gold) -> Gold:
    """A data set's own questions have no residue, but a file of references may."""
    if gold.data:
        return replace(gold, stripped=True)
    return replace(gold, stripped=True, questions=list(map(tuple, _stripped_rows(gold.questions))))


def _stripped_rows(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    texts = iter(strip_residue([text for row in rows for text in row])[0])
    return [[next(texts) for _ in row] for row in rows]
