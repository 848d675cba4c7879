"""The settings that choose a model's changes."""

from dataclasses import dataclass

from qgbench.models.changes import switches
from qgbench.models.changes.words import Words


@dataclass(frozen=True, kw_only=True)
class Changes:
    mask_answer: bool = False

    def apply(self, words: Words) -> Words:
        return switches.mask_answer(words) if self.mask_answer else words
