"""Rows for new text, annotated as a generator's training data was."""

import logging
from collections.abc import Sequence
from functools import cached_property

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import LABELS
from qgbench.annotate.tagger import Tagger
from qgbench.annotate.taggers import load_tagger, tool_versions
from qgbench.decoding.generator import Generator
from qgbench.models.base import Row

log = logging.getLogger(__name__)


class Annotator:
    def __init__(self, generator: Generator) -> None:
        self._columns = set(generator.columns)
        self._wanted = generator.annotation

    @cached_property
    def tagger(self) -> Tagger:
        trained_with = self._wanted.versions
        changes = [
            f"{tool} {trained_with[tool]}, not {version}"
            for tool, version in tool_versions(self._wanted.tagger).items()
            if tool != "qgbench" and trained_with.get(tool, version) != version
        ]
        if changes:
            log.warning(
                "The run's data was annotated with %s. Some tags may differ.", ", ".join(changes)
            )
        return load_tagger(self._wanted.tagger)

    def annotate(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Add the annotations, unless the rows have every column that the generator reads."""
        if rows[0].keys() >= self._columns:
            return rows
        return annotate(rows, self.tagger, LABELS[self._wanted.entities])
