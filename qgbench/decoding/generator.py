"""All that `generate`, `run-baseline` and the benchmarks know of what asks the questions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from qgbench.annotate.taggers import Annotation
from qgbench.models.prompted.prompts import COLUMNS

CUT = "To fit the model's window, %s had to be cut around the answer."


class Generator(Protocol):
    def ask(
        self, rows: Sequence[Mapping[str, Any]], wanted: int = 1
    ) -> Iterator[dict[int, list[str]]]:
        """In batches, by the rows' indices: 1 to `wanted` distinct questions, the best first.

        Asking for only the rows that some batches leave over gives the remaining batches.
        """

    @property
    def columns(self) -> Sequence[str]:
        """The prepared columns that it reads. Rows that lack one are annotated first."""
        return COLUMNS

    @property
    def annotation(self) -> Annotation:
        return Annotation()

    @property
    def needs_spans(self) -> bool:
        """Whether each answer must be a span of its passage."""
        return False

    @property
    def seconds_at_risk(self) -> float:
        """How much of its work a kill may lose."""
        return math.inf

    @property
    def dropped_placeholders(self) -> int:
        """How many it has left out of its questions so far, for want of an entity."""
        return 0

    @property
    def cut_passages(self) -> int:
        """How many it has cut around their answers so far, to fit its window."""
        return 0
