"""What scoring returns. Scores run from 0 to 100 and aren't rounded."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from qgbench.metrics.answerability import Answerability
from qgbench.metrics.inclusion import AnswerInclusion
from qgbench.metrics.interrogatives import Recall
from qgbench.metrics.registry import outputs
from qgbench.scoring.gold import Gold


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

    @classmethod
    def _of(
        cls, groups: int, signature: str, values: Mapping[str, Any], intervals: Any
    ) -> "ProtocolScores":
        named = {key: value for key, value in values.items() if key in cls.__annotations__}
        others = {key: value for key, value in values.items() if key not in named}
        return cls(groups, signature, **named, intervals=intervals, others=others)

    def values(self) -> dict[str, float]:
        """Every score that was computed, by its key."""
        every = vars(self) | self.others
        return {key: every[key] for key in outputs() if every.get(key) is not None}

    def to_dict(self) -> dict[str, Any]:
        bounds = {"intervals": self.intervals} if self.intervals else {}
        return {"groups": self.groups, "signature": self.signature, **self.values(), **bounds}


@dataclass(frozen=True, kw_only=True)
class Scores:
    data: str | None
    split: str | None
    rows: int
    protocols: dict[str, ProtocolScores]
    answer_inclusion: AnswerInclusion | None = None  # None when the answers aren't known
    interrogative_recall: dict[str, Recall]
    interrogative_confusion: dict[str, dict[str, int]]  # gold type, then predicted type
    breakdowns: dict[str, dict[str, dict[str, float]]]
    warnings: list[str]
    answerability: Answerability | None = None  # only if it was asked for

    def to_dict(self) -> dict[str, Any]:
        """As `qgbench score --json` prints it."""
        return asdict(self) | {"protocols": {k: v.to_dict() for k, v in self.protocols.items()}}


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
class Comparison:
    systems: list[ComparedSystem]
    # For the HTML page: the rows, and each system's questions.
    _gold: Gold = field(repr=False)
    _questions: list[Sequence[str]] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """As `qgbench compare --json` prints it."""
        return {"systems": [asdict(s) | {"scores": s.scores.to_dict()} for s in self.systems]}
