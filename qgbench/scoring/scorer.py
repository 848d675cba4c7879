"""The metrics that were asked for, made once and applied to one system after another."""

import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from qgbench.base.arguments import WrongArgument, listed
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.metrics import registry, sets
from qgbench.metrics.function import Function, FunctionMetric, import_function
from qgbench.metrics.metric import Metric
from qgbench.metrics.registry import METRICS
from qgbench.scoring.gold import REFERENCE_NEEDS, Gold

Made = TypeVar("Made", bound=Metric)
Names = str | Iterable[str] | None
Metrics = str | Function | Iterable[str | Function] | None

# A user's metric can't go by the name of a key or a column that would stand beside it.
_TAKEN = """id system seed rows prediction reference answer prediction_type reference_type
    answer_inclusion groups signature intervals std resampled""".split()


class Scorer:
    """Several systems share one, so that a metric loads its model once.

    `options` are those that metrics declare, and giving one asks for its metric too. With
    `per_row`, sentence BLEU is added, since plain BLEU is mostly zero for a single question.
    """

    def __init__(
        self,
        metrics: Metrics = None,
        options: Mapping[str, Any] | None = None,
        per_row: bool = False,
    ) -> None:
        self._options = _checked_options(options or {})
        self._functions: list[FunctionMetric] = []
        self._names: list[str] = []
        for asked in [metrics] if callable(metrics) else listed(metrics):
            if callable(asked):
                self._functions.append(FunctionMetric(asked))
            elif ":" in asked:
                self._functions.append(FunctionMetric(import_function(asked)))
            else:
                self._names.append(asked)
        for name, metric in METRICS.items():
            if self._options.keys() & metric.options().keys():
                self._names.append(name)
        for name in self._names:  # a misspelt one is refused before any slow work
            if name not in (known := (*METRICS, *sets.NAMES, "all")):
                raise unknown_name("metric", name, known)
        _require_free_names(self._functions)
        self._unnamed = ["sentence-bleu"] if per_row else []
        self._made: list[Metric] = []

    @property
    def named(self) -> list[str]:
        """The names of the metrics that were asked for."""
        return [*self._names, *(function.key for function in self._functions)]

    @property
    def needs_references(self) -> bool:
        """False only if metrics were named, and none of them reads a gold question."""
        named = self._named().values()
        if "all" in self._names or not named:
            return True
        return any(metric.needs & REFERENCE_NEEDS for metric in named)

    @property
    def is_within_defaults(self) -> bool:
        """Whether only default metrics were asked for, which are those that entries store."""
        return self._named().keys() <= {*registry.DEFAULTS} and "all" not in self._names

    def main_key(self, gold: Gold) -> str:
        """Give the key of the first metric that was named, or else that of ROUGE-L."""
        for metric in self._named().values():
            for key, output in metric.outputs.items():
                if metric.knows(gold.language) and output.compared and output.better:
                    return key
        return "rouge_l"

    def metrics(self, gold: Gold, remedy: str = "") -> list[Metric]:
        """Make the metrics that `gold` allows, and refuse a named one that lacks its input."""
        for name, metric in self._named().items():
            if not gold.offers(metric.needs - REFERENCE_NEEDS):
                remedy = remedy or "Give --sources and --answers."
                raise QGBenchError(f"{name} needs passages or answers. {remedy}")
            if not gold.offers(metric.needs):
                raise QGBenchError(f"{name} needs references, and there are none. {remedy}")
        if not self._made:
            wanted = self._wanted(gold).values()
            known = [self.make(metric, gold) for metric in wanted if metric.knows(gold.language)]
            self._made = [*known, *self._functions]
        return self._made

    def left_out(self, gold: Gold) -> list[str]:
        """Say which metrics have no form for the language of `gold`, if any."""
        wanted = self._wanted(gold)
        names = [name for name, metric in wanted.items() if not metric.knows(gold.language)]
        if not names:
            return []
        return [f"Left out, for want of a form for {gold.language.name}: {', '.join(names)}."]

    def _named(self) -> dict[str, Metric | type[Metric]]:
        named: dict[str, Metric | type[Metric]] = {
            name: METRICS[name] for name in self._names if name in METRICS
        }
        return named | {function.key: function for function in self._functions}

    def _wanted(self, gold: Gold) -> dict[str, type[Metric]]:
        chosen = registry.choose_metrics([*self._names, *self._unnamed], gold.language)
        return {name: METRICS[name] for name in chosen if gold.offers(METRICS[name].needs)}

    def make(self, metric: type[Made], gold: Gold) -> Made:
        """Make one metric, with the options that were given for it."""
        options = {name: self._options.get(name) for name in metric.options()}
        return metric(language=gold.language, keyword_queries=gold.keyword_queries, **options)


def _checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the options that are set, each as the type that its metric declares."""
    declared = registry.options()
    options = {}
    for name, value in given.items():
        if name not in declared:
            raise WrongArgument(str(unknown_name("argument", name, declared)))
        if value is None:
            continue
        kind = declared[name].kind
        if not isinstance(value, numbers.Integral if kind is int else str | os.PathLike):
            raise WrongArgument(f"{name} can't be {value!r:.40}. Give {kind.__name__}.")
        options[name] = kind(value)
    return options


def _require_free_names(functions: Iterable[FunctionMetric]) -> None:
    taken = {*registry.outputs(), *_TAKEN}
    for function in functions:
        if function.key in taken:
            raise QGBenchError(f"The name {function.key} is taken. Give your function another.")
        taken.add(function.key)
