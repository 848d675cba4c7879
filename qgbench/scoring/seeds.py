"""Several runs of one system as one: the mean of their scores, and the spread between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from statistics import fmean, stdev
from typing import Any

import numpy as np

from qgbench.base.errors import QGBenchError
from qgbench.metrics.metric import Array
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.result import ProtocolScores, Scores
from qgbench.scoring.significance import Spread, p_value, welch_interval, welch_p_value


@dataclass
class Seeds:
    """Most systems have one run, and then its figures are theirs."""

    runs: dict[str, Evaluation]  # by name

    def __post_init__(self) -> None:
        (name, self.first), *others = self.runs.items()
        for other_name, other in others:
            require_same_rows(name, self.first, other_name, other)

    def scores(
        self, protocol: str, groups: Sequence[int] | slice = slice(None)
    ) -> dict[str, float]:
        return dict(_mean([run.scores(protocol, groups) for run in self.runs.values()]))

    def per_row(self, merits: bool = False) -> dict[str, Array]:
        return dict(_mean([run.per_row(merits) for run in self.runs.values()]))

    def samples(self, protocol: str) -> dict[str, Array]:
        return dict(_mean([run.samples(protocol) for run in self.runs.values()]))

    def spreads(self, protocol: str) -> dict[str, Spread]:
        each = [run.scores(protocol) for run in self.runs.values()]
        deviations = {k: stdev(s[k] for s in each) if each[1:] else 0.0 for k in each[0]}
        return {key: Spread(deviation, len(each)) for key, deviation in deviations.items()}

    def p_values(self, base: "Seeds", protocol: str) -> dict[str, float]:
        ours, theirs = (
            (s.scores(protocol), s.samples(protocol), s.spreads(protocol)) for s in (self, base)
        )
        found = {}
        for key in ours[0]:
            gap, gaps = ours[0][key] - theirs[0][key], ours[1][key] - theirs[1][key]
            if len(self.runs) == len(base.runs) == 1:
                found[key] = p_value(gap, gaps)
            else:
                found[key] = welch_p_value(gap, gaps, [ours[2][key], theirs[2][key]])
        return found

    def result(self, intervals: bool) -> Scores:
        if len(self.runs) == 1:
            return self.first.result(intervals)
        each = {name: run.result(False) for name, run in self.runs.items()}
        first, said = next(iter(each.values())), [s.warnings for s in each.values()]
        shared = [text for text in first.warnings if all(text in other for other in said)]
        own = [f"{k}: {text}" for k, s in each.items() for text in s.warnings if text not in shared]
        if len({tuple(run.natural) for run in self.runs.values()}) < len(each):
            own.append(
                "Some of the seeds have the very same predictions, so the spread is too low."
            )
        parts = ("answer_inclusion", "interrogative_recall", "answerability", "several")
        return replace(
            first,
            **{part: _mean([getattr(scores, part) for scores in each.values()]) for part in parts},
            interrogative_confusion=_mean([s.interrogative_confusion for s in each.values()], True),
            protocols={k: self._protocol(k, v, intervals) for k, v in first.protocols.items()},
            warnings=shared + own,
            seeds={k: {p: v.values() for p, v in s.protocols.items()} for k, s in each.items()},
        )

    def _protocol(self, name: str, first: ProtocolScores, intervals: bool) -> ProtocolScores:
        means, spreads = self.scores(name), self.spreads(name)
        samples = self.samples(name) if intervals else {}
        bounds = {k: welch_interval(means[k], each, spreads[k]) for k, each in samples.items()}
        made = ProtocolScores._of(first.groups, first.signature, means, bounds or None)
        return replace(made, std={key: spread.deviation for key, spread in spreads.items()})


def require_same_rows(name: str, one: Evaluation, other_name: str, other: Evaluation) -> None:
    if other.gold.ids != one.gold.ids:
        raise QGBenchError(
            f"{other_name} and {name} predict different rows ({len(other.gold.ids):,} and "
            f"{len(one.gold.ids):,}). A paired test needs the same rows from both."
        )


def _mean(values: Sequence[Any], summed: bool = False) -> Any:
    """Of like records or tables, number by number. What they agree on stays as it is."""
    first = values[0]
    if len(values) == 1 or any(value is None for value in values):
        return first if len(values) == 1 else None
    if isinstance(first, Mapping):
        return {key: _mean([value[key] for value in values], summed) for key in first}
    if is_dataclass(first) and not isinstance(first, type):
        names = (field.name for field in fields(first))
        return replace(first, **{n: _mean([getattr(value, n) for value in values]) for n in names})
    if isinstance(first, np.ndarray):
        return np.mean(values, 0)
    return sum(values) if summed else first if len(set(values)) == 1 else fmean(values)
