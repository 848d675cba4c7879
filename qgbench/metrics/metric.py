"""A metric is numbers per segment, then a formula on their sums.

Options, protocols, intervals, paired tests, breakdowns and tables work from what it declares here.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    """One score that a metric gives."""

    label: str
    better: Literal["higher", "lower"] | None = "higher"
    compared: bool = True  # shown in tables of several systems
    limits: tuple[float, float] = (0, 100)  # no interval reaches past them


class Option(NamedTuple):
    """A metric's setting: a keyword of `score`, `compare` and `correlate`, and a flag of each."""

    kind: type[str] | type[int]
    metavar: str
    help: str


def option(kind: type[str] | type[int], metavar: str, help: str) -> Any:
    """Declare a field of a metric's dataclass as an option, which is None unless it is given."""
    return field(default=None, metadata={"option": Option(kind, metavar, help)})


@dataclass
class Metric(ABC):
    """The base of every metric. Its fields describe the data; a subclass adds its own options."""

    language: Language = ENGLISH
    keyword_queries: bool = False

    # The scores that it gives, by their keys in JSON.
    outputs = dict[str, Output]()
    # The fields of a segment that it reads. With "reference" in place of "references", it sees
    # only its row's own under any protocol. With neither, it also runs where there are none.
    needs = frozenset({"references"})
    # The form of its texts: "scored" is as the signature's `tok` says, "tokenised" is always
    # tokenised, "natural" is as people write, and "written" is as in the files.
    text = "scored"
    # If so, both sides' natural text is lower-cased when one side has lost its case.
    case_sensitive = False
    english_only = False
    # If so, it can't run without its options, so `all` takes it only once one of them is given.
    needs_options = False

    @classmethod
    def knows(cls, language: Language) -> bool:
        """Whether the metric is defined for this language."""
        return language.is_english or not cls.english_only

    @classmethod
    def options(cls) -> dict[str, Option]:
        """The options that the metric declares, by their keywords."""
        declared = (each for each in fields(cls) if "option" in each.metadata)
        return {each.name: each.metadata["option"] for each in declared}

    @abstractmethod
    def count(self, segments: Sequence[Segment]) -> Array:
        """Measure each segment, as an array of shape [segments, numbers]."""

    def formula(self, sums: Array) -> dict[str, Array]:
        """Compute each output from summed counts of shape [..., numbers].

        By default an output is the mean of its column, and the last column is all ones.
        """
        total = sums[..., -1]
        return {key: 100 * ratio(sums[..., at], total) for at, key in enumerate(self.outputs)}

    def merits(self, counts: Array) -> dict[str, Array]:
        """Give the scores by which single questions are ranked."""
        return self.formula(counts)

    def signature(self) -> str:
        """Name whatever else could change the scores, as `name:value`."""
        return ""

    def warnings(self, counts: Array) -> list[str]:
        """Say what a reader of these rows' scores must know."""
        return []

    def labels(self, segments: Sequence[Segment], counts: Array) -> Mapping[str, Sequence[str]]:
        """Give columns of text for the per-row file."""
        return {}

    def details(self, segments: Sequence[Segment], counts: Array) -> Mapping[str, Any]:
        """Give the fields of `Scores` that the metric fills in, from the `row` protocol."""
        return {}


def ratio(numerator: Array, denominator: Array) -> Array:
    """Divide, giving zero where the denominator is zero."""
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)


def mean_counts(values: ArrayLike) -> Array:
    """Add the column of ones that the default formula divides by, to values from 0 to 1."""
    columns = np.asarray(values, float)
    return np.column_stack([columns, np.ones(len(columns))])


def best_of_references(scores: Array, segments: Sequence[Segment]) -> Array:
    """Keep each segment's highest scores, given a line of them for each of its references."""
    firsts = np.cumsum([0, *(len(segment.references) for segment in segments[:-1])])
    return np.maximum.reduceat(scores, firsts)
