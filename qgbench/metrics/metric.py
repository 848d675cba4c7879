"""A metric is numbers per segment, then a formula on their sums.

Protocols, intervals, paired tests, breakdowns and tables work from what it declares here.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qgbench.text.language import ENGLISH, Language

Array = NDArray[np.float64]


class Segment(NamedTuple):
    """A row as a metric sees it. Where a protocol groups rows, it has the group's references."""

    prediction: str
    references: tuple[str, ...]
    passage: str = ""  # this and the next two are filled in for the metrics that need them
    paragraph: str = ""  # the passage, where no more is known
    answer: str = ""


class Output(NamedTuple):
    label: str
    better: Literal["higher", "lower"] | None = "higher"
    compared: bool = True  # shown in tables of several systems


@dataclass
class Metric(ABC):
    """The fields are the options of the scoring job. A subclass declares the rest."""

    reader: str | None = None
    keyword_queries: bool = False
    bertscore_model: str | None = None
    bertscore_layer: int | None = None
    language: Language = ENGLISH

    outputs = dict[str, Output]()  # by their keys in JSON
    # Of a segment's fields. With "reference" for "references", it sees only its row's own under
    # any protocol. With neither, it also runs where there are none.
    needs = frozenset({"references"})
    # Tokenised unless the user says otherwise, always tokenised, or as written.
    text = "scored"
    # "default", "on request" (which `all` includes), "always", or "extra" (on top of the others).
    runs = "on request"
    english_only = False

    @classmethod
    def knows(cls, language: Language) -> bool:
        return language.is_english or not cls.english_only

    @abstractmethod
    def count(self, segments: Sequence[Segment]) -> Array:
        """[segments, numbers]"""

    def formula(self, sums: Array) -> dict[str, Array]:
        """From [..., numbers]. By default each output is a mean, and the last number is 1."""
        return {k: 100 * ratio(sums[..., at], sums[..., -1]) for at, k in enumerate(self.outputs)}

    def merits(self, counts: Array) -> dict[str, Array]:
        """What single questions are ranked by."""
        return self.formula(counts)

    def signature(self) -> str:
        """Whatever else could change its scores, as `name:value`."""
        return ""

    def labels(self, segments: Sequence[Segment], counts: Array) -> Mapping[str, Sequence[str]]:
        """Columns of text for the per-row file."""
        return {}

    def details(self, segments: Sequence[Segment], counts: Array) -> Mapping[str, Any]:
        """Fields of `Scores` that it fills in, from the `row` protocol."""
        return {}


def ratio(numerator: Array, denominator: Array) -> Array:
    """Zero where the denominator is."""
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)
