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
        self._columns, self._wanted = set(generator.columns), generator.annotation

    @cached_property
    def tagger(self) -> Tagger:
        here, there = tool_versions(self._wanted.tagger), self._wanted.versions
        if changed := [k for k in here if k != "qgbench" and there.get(k, here[k]) != here[k]]:
            pairs = ", ".join(f"{name} {there[name]}, not {here[name]}" for name in changed)
            log.warning("The run's data was annotated with %s. Some tags may differ.", pairs)
        return load_tagger(self._wanted.tagger)

    def __call__(self, rows: Sequence[Row]) -> Sequence[Row]:
        if rows[0].keys() >= self._columns:
            return rows
        return annotate(rows, self.tagger, LABELS[self._wanted.entities])
