"""What scoring returns, and what tables, JSON, pages and the leaderboard all read.

Scores run from 0 to 100 and aren't rounded.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from functools import cached_property
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.metrics import registry
from qgbench.metrics.answerability import Answerability
from qgbench.metrics.inclusion import AnswerInclusion
from qgbench.metrics.interrogatives import Recall
from qgbench.metrics.metric import Output
from qgbench.scoring.significance import Estimate
from qgbench.store.resamples import Resamples
from qgbench.store.signature import SETS, Signature, Subset

# By the kind of breakdown, then by its part: the number of rows, and each score.
Breakdowns = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True)
class Several:
    """The figures of all the questions for each answer, under the `row` protocol."""

    questions: float  # for a row, on average
    oracle: dict[str, float]
    distinct_1: float
    distinct_2: float
    self_bleu: float


@dataclass(frozen=True)
class WorstRow:
    id: str
    answer: str | None
    reference: str | None
    prediction: str
    metric: str
    score: float


class _Detailed:
    """Gives names to the details that the built-in metrics add. Each is empty if it didn't run."""

    details: Mapping[str, Any]

    @property
    def answer_inclusion(self) -> AnswerInclusion | None:
        return self.details.get("answer_inclusion")

    @property
    def interrogative_recall(self) -> Mapping[str, Recall]:
        return dict(self.details.get("interrogative_recall", {}))

    @property
    def interrogative_confusion(self) -> Mapping[str, Mapping[str, float]]:
        """The number of rows by gold type, then by predicted type."""
        return dict(self.details.get("interrogative_confusion", {}))

    @property
    def answerability(self) -> Answerability | None:
        return self.details.get("answerability")

    @property
    def several(self) -> Several | None:
        return self.details.get("several")


@dataclass(frozen=True, kw_only=True)
class Seed(_Detailed):
    """The figures of one set of predictions."""

    signature: Signature
    rows: int
    groups: dict[str, int]  # by protocol: the number of predictions that it uses
    values: dict[str, dict[str, float]]  # by protocol, then by key
    outputs: dict[str, Output]  # by key
    resamples: dict[str, Resamples] = field(default_factory=dict)  # by protocol, if asked for
    details: Mapping[str, Any] = field(default_factory=dict)
    breakdowns: Breakdowns = field(default_factory=dict)
    part_resamples: dict[str, dict[str, Resamples]] = field(default_factory=dict)  # likewise
    cleaned: int = 0  # the rows that had residue
    residue: tuple[str, ...] = ()  # its kinds
    overlap: str | None = None  # how the model may have seen these rows
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ProtocolScores:
    """A system's scores under one protocol, each also an attribute, such as `.bleu4`."""

    groups: int  # also the number of predictions used
    signature: str
    means: dict[str, float]  # over the seeds
    std: dict[str, float] | None = None  # between the seeds, if there are several
    intervals: dict[str, list[float]] | None = None  # 95%, as [low, high]
    resampled: dict[str, Any] | None = None  # the unit behind the intervals, and their number

    def values(self) -> dict[str, float]:
        """Give every score that was computed, by its key."""
        return dict(self.means)

    def __getattr__(self, key: str) -> float | None:
        """Give a score by its key, or None for a built-in metric that wasn't asked for."""
        means: dict[str, float] = self.__dict__.get("means", {})
        if key not in means and key not in registry.outputs():
            raise AttributeError(f"There is no score called {key!r}.")
        return means.get(key)

    def to_dict(self) -> dict[str, Any]:
        optional = {"intervals": self.intervals, "resampled": self.resampled, "std": self.std}
        present = {name: value for name, value in optional.items() if value}
        return {"groups": self.groups, "signature": self.signature, **self.means, **present}


@dataclass(frozen=True)
class Scores(_Detailed):
    """The scores of a system: a list of seeds, usually of one, whose mean each figure is."""

    runs: dict[str, Seed]  # by name
    worst: list[WorstRow] = field(default_factory=list)
    notes: tuple[str, ...] = ()  # warnings about the system as a whole

    @classmethod
    def of(cls, runs: Mapping[str, Seed], **more: Any) -> "Scores":
        """Gather seeds. A lone one drops its name, so that a file's name changes no result."""
        if len(runs) == 1:
            return cls({"": next(iter(runs.values()))}, **more)
        return cls(dict(runs), **more)

    @classmethod
    def pooled(cls, seeds: Iterable["Scores"]) -> "Scores":
        """Take the results of one system's runs as its seeds."""
        runs = [run for scores in seeds for run in scores.runs.values()]
        return cls.of({str(number): run for number, run in enumerate(runs, 1)})

    @property
    def first(self) -> Seed:
        return next(iter(self.runs.values()))

    @property
    def signature(self) -> Signature:
        """The record behind each protocol's signature. It shows residue if any seed had some."""
        return max(self.runs.values(), key=lambda run: run.cleaned).signature

    @property
    def data(self) -> str | None:
        return self.signature.data if self.split else None

    @property
    def split(self) -> str | None:
        return self.signature.split

    @property
    def rows(self) -> int:
        return self.first.rows

    @property
    def holds_sets(self) -> bool:
        """Whether the system chose its own answers. Its rows are then paragraphs."""
        return SETS in self.first.values

    @property
    def subset(self) -> Subset | None:
        """The part of the split that was scored, if it wasn't the whole."""
        return self.signature.subset

    @property
    def outputs(self) -> dict[str, Output]:
        """Each score's label and direction, in the order of a table's columns."""
        shared = set.intersection(*(set(run.outputs) for run in self.runs.values()))
        keys = registry.in_order(key for key in self.first.outputs if key in shared)
        return {key: self.first.outputs[key] for key in keys}

    @property
    def overlap(self) -> str | None:
        """How the model may have seen these rows, if it may have."""
        return next((run.overlap for run in self.runs.values() if run.overlap), None)

    @property
    def cleaned(self) -> int:
        """The number of rows that had residue stripped, over all seeds."""
        return sum(run.cleaned for run in self.runs.values())

    @property
    def residue(self) -> list[str]:
        """The kinds of residue that were stripped."""
        return list(dict.fromkeys(kind for run in self.runs.values() for kind in run.residue))

    @cached_property
    def protocols(self) -> dict[str, ProtocolScores]:
        return {name: self._protocol_scores(name) for name in self.first.values}

    @cached_property
    def details(self) -> Mapping[str, Any]:  # type: ignore[override]
        return dict(_mean([run.details for run in self.runs.values()]))

    @cached_property
    def breakdowns(self) -> Breakdowns:
        return dict(_mean([run.breakdowns for run in self.runs.values()]))

    @cached_property
    def breakdown_intervals(self) -> dict[str, dict[str, dict[str, list[float]]]]:
        """The 95% intervals of `breakdowns`. A part that is too small for one has none."""
        return {
            kind: {part: self._part_intervals(kind, part) for part in parts}
            for kind, parts in self.first.part_resamples.items()
            if all(kind in run.part_resamples for run in self.runs.values())
        }

    def _part_intervals(self, kind: str, part: str) -> dict[str, list[float]]:
        runs = self.runs.values()
        intervals = {}
        for key, output in self.outputs.items():
            shifts = [run.part_resamples[kind][part].shifts[key] for run in runs]
            if all(len(each) > 1 and math.isfinite(sum(each)) for each in shifts):
                values = [run.breakdowns[kind][part][key] for run in runs]
                intervals[key] = Estimate(values, shifts).interval(output.limits)
        return intervals

    @property
    def seeds(self) -> dict[str, dict[str, dict[str, float]]] | None:
        """Each seed's scores by protocol, if there are several."""
        if len(self.runs) == 1:
            return None
        return {name: run.values for name, run in self.runs.items()}

    @property
    def warnings(self) -> list[str]:
        """A warning that only some of the seeds have starts with the seed's name."""
        said = {name: run.warnings for name, run in self.runs.items()}
        shared = [text for text in self.first.warnings if all(text in s for s in said.values())]
        own = [f"{name}: {text}" for name in said for text in said[name] if text not in shared]
        return [*shared, *own, *self.notes]

    @property
    def has_resamples(self) -> bool:
        return all(run.resamples for run in self.runs.values())

    def estimate(self, protocol: str, key: str) -> Estimate:
        """Give one score for each seed, with its resamples if there are any."""
        runs = self.runs.values()
        values = [run.values[protocol][key] for run in runs]
        if not self.has_resamples:
            return Estimate(values)
        return Estimate(values, [run.resamples[protocol].shifts[key] for run in runs])

    def p_value(self, other: "Scores", protocol: str, key: str) -> float:
        """Test the difference from another system on the same rows. Both need their resamples."""
        if not (self.has_resamples and other.has_resamples):
            raise QGBenchError(
                "A paired test needs both systems' resamples. Score with intervals, or for a "
                "leaderboard's entries run: qgbench leaderboard build"
            )
        return self.estimate(protocol, key).p_value(other.estimate(protocol, key))

    def summary(self) -> dict[str, dict[str, dict[str, float | None]]]:
        """Give the seeds' mean and standard deviation, by protocol and key."""
        return {
            name: {
                key: {"mean": mean, "std": scores.std[key] if scores.std else None}
                for key, mean in scores.means.items()
            }
            for name, scores in self.protocols.items()
        }

    def to_dict(self) -> dict[str, Any]:
        """Give the document that `qgbench score --json` prints."""
        always = {
            "data": self.data,
            "split": self.split,
            "rows": self.rows,
            "protocols": {name: scores.to_dict() for name, scores in self.protocols.items()},
            "signature": self.signature,
            "answer_inclusion": None,
            "interrogative_recall": {},
            "interrogative_confusion": {},
            "answerability": None,
            **self.details,
            "breakdowns": self.breakdowns,
            "cleaned": self.cleaned,
            "warnings": self.warnings,
        }
        optional = {
            "breakdown_intervals": self.breakdown_intervals,
            "residue": self.residue,
            "overlap": self.overlap,
            "subset": self.subset,
            "worst": self.worst,
            "seeds": self.seeds,
        }
        return dict(as_plain(always | {name: value for name, value in optional.items() if value}))

    def _protocol_scores(self, protocol: str) -> ProtocolScores:
        outputs = self.outputs
        estimates = {key: self.estimate(protocol, key) for key in outputs}
        scores = ProtocolScores(
            groups=self.first.groups[protocol],
            signature=str(replace(self.signature, protocol=protocol)),
            means={key: each.mean for key, each in estimates.items()},
            std={key: each.std for key, each in estimates.items() if each.std is not None} or None,
        )
        resamples = self.first.resamples[protocol] if self.has_resamples else None
        if resamples is None or resamples.units == 1:
            return scores
        return replace(
            scores,
            intervals={key: each.interval(outputs[key].limits) for key, each in estimates.items()},
            resampled={"unit": resamples.unit, "count": resamples.units},
        )


def as_plain(value: Any) -> Any:
    """Turn records, at any depth, into the dicts and lists of JSON."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    if isinstance(value, float) and math.isnan(value):  # a mean of no rated rows
        return None
    return value


def _mean(values: Sequence[Any]) -> Any:
    """Average like records or tables, number by number. What they agree on stays as it is."""
    first = values[0]
    if all(value == first for value in values):
        return first
    if isinstance(first, Mapping):
        shared = [key for key in first if all(key in value for value in values)]
        return {key: _mean([value[key] for value in values]) for key in shared}
    if is_dataclass(first) and not isinstance(first, type):
        return replace(first, **_mean([vars(value) for value in values]))
    return Estimate(values).mean
