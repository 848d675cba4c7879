"""What comparing returns: several systems' scores, and how each differs from the first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from qgbench.scoring.bundled import Published
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.result import Scores, as_plain


@dataclass(frozen=True)
class Difference:
    """A row on which a system and the first differ. `rouge_l` is the system's minus the first's."""

    id: str
    reference: str
    first: str
    prediction: str
    rouge_l: float
    passage: str | None = None
    answer: str | None = None


@dataclass(frozen=True)
class ComparedSystem:
    name: str
    scores: Scores
    p_values: dict[str, dict[str, float]]  # against the first system, by protocol and key
    differences: list[Difference]
    # What its p-values are about: "methods" if both sides have several seeds, or else "files".
    test_covers: str | None = None
    # Its first seed's rows. An entry that is shown from its stored figures has none.
    rows: Evaluation | None = field(default=None, repr=False, compare=False)

    @property
    def overlap(self) -> str | None:
        """How it may have seen the test split, which a † marks."""
        return self.scores.overlap

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "scores": self.scores.to_dict(),
            "p_values": self.p_values,
            "test_covers": self.test_covers,
            "differences": as_plain(self.differences),
            "overlap": self.overlap,
        }


@dataclass(frozen=True)
class Comparison:
    systems: list[ComparedSystem]
    published: Sequence[Published] = ()

    def to_dict(self) -> dict[str, Any]:
        """Give the document that `qgbench compare --json` prints."""
        document = {"systems": [system.to_dict() for system in self.systems]}
        if self.published:
            document["published"] = as_plain(self.published)
        return document
