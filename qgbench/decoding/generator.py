"""All that `generate`, `run-baseline` and the benchmarks know of what asks the questions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from qgbench.annotate.taggers import Annotation


class Generator(Protocol):
    @property
    def columns(self) -> Sequence[str]:
        """The prepared columns that it reads. Rows that lack one are annotated first."""

    @property
    def annotation(self) -> Annotation: ...

    @property
    def dropped_placeholders(self) -> int:
        """How many it has left out of its questions so far, for want of an entity."""

    def ask(
        self, rows: Sequence[Mapping[str, Any]], wanted: int = 1
    ) -> Iterator[dict[int, list[str]]]:
        """In batches, by the rows' indices: 1 to `wanted` distinct questions, the best first.

        Asking for only the rows that some batches leave over gives the remaining batches.
        """
