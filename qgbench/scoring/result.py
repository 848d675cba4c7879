"""What scoring returns. Scores run from 0 to 100 and aren't rounded."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from qgbench.metrics.answerability import Answerability
from qgbench.metrics.inclusion import AnswerInclusion
from qgbench.metrics.interrogatives import Recall
from qgbench.metrics.registry import in_order


@dataclass(frozen=True)
class ProtocolScores:
    """A metric that wasn't asked for is None."""

    groups: int  # also the number of predictions used
    signature: str
    bleu1: float | None = None
    bleu2: float | None = None
    bleu3: float | None = None
    bleu4: float | None = None
    meteor: float | None = None
    rouge_l: float | None = None
    sacrebleu: float | None = None
    rouge_score: float | None = None
    length_ratio: float | None = None
    intervals: dict[str, list[float]] | None = None  # 95%, as [low, high]
    others: dict[str, float] = field(default_factory=dict)  # every other metric's, by key
    std: dict[str, float] | None = None  # between seeds, whose means the scores then are

    @classmethod
    def _of(
        cls, groups: int, signature: str, values: Mapping[str, Any], intervals: Any
    ) -> "ProtocolScores":
        named = {key: value for key, value in values.items() if key in _NAMED}
        others = {key: value for key, value in values.items() if key not in named}
        return cls(groups, signature, **named, intervals=intervals, others=others)

    def values(self) -> dict[str, float]:
        """Every score that was computed, by its key."""
        every = {key: getattr(self, key) for key in _NAMED} | self.others
        return {key: every[key] for key in in_order(every) if every[key] is not None}

    def to_dict(self) -> dict[str, Any]:
        more = {k: v for k, v in {"intervals": self.intervals, "std": self.std}.items() if v}
        return {"groups": self.groups, "signature": self.signature, **self.values(), **more}


_NAMED = [each.name for each in fields(ProtocolScores) if each.type == float | None]


@dataclass(frozen=True)
class Several:
    """Of all the questions for each answer, under the `row` protocol."""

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


@dataclass(frozen=True, kw_only=True)
class Scores:
    data: str | None
    split: str | None
    rows: int
    protocols: dict[str, ProtocolScores]
    answer_inclusion: AnswerInclusion | None = None  # None when the answers aren't known
    interrogative_recall: dict[str, Recall] = field(default_factory=dict)
    # By gold type, then predicted type.
    interrogative_confusion: dict[str, dict[str, int]] = field(default_factory=dict)
    breakdowns: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    warnings: list[str]
    answerability: Answerability | None = None  # only if it was asked for
    several: Several | None = None  # only if answers have several questions
    worst: list[WorstRow] = field(default_factory=list)
    seeds: dict[str, dict[str, dict[str, float]]] | None = None  # each one's scores, by protocol

    def to_dict(self) -> dict[str, Any]:
        """As `qgbench score --json` prints it."""
        table = asdict(self) | {"protocols": {k: v.to_dict() for k, v in self.protocols.items()}}
        return {k: v for k, v in table.items() if v or k not in ("several", "worst", "seeds")}


@dataclass(frozen=True)
class Difference:
    """A row on which a system and the first differ. `rouge_l` is the system's minus the first's."""

    id: str
    reference: str
    first: str
    prediction: str
    rouge_l: float


@dataclass(frozen=True)
class ComparedSystem:
    name: str
    scores: Scores
    p_values: dict[str, dict[str, float]]  # against the first system, by protocol and metric
    differences: list[Difference]
    overlap: str | None = None  # how it may have seen the test split, which a † marks


@dataclass(frozen=True)
class Published:
    """A figure that others report."""

    data: str
    system: str
    protocol: str
    source: str
    bleu4: float
    meteor: float | None = None
    rouge_l: float | None = None


@dataclass(frozen=True)
class Comparison:
    systems: list[ComparedSystem]
    _measured: list[Any] = field(repr=False, compare=False)  # each system's `Seeds`
    published: list[Published] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """As `qgbench compare --json` prints it."""
        systems = [asdict(s) | {"scores": s.scores.to_dict()} for s in self.systems]
        quoted = {"published": list(map(asdict, self.published))} if self.published else {}
        return {"systems": systems, **quoted}
