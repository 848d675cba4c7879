"""The key of a blind study, which says whose question is on which side of the sheet."""

from dataclasses import dataclass

from qgbench.store.format import Format

STUDY_KEY = Format("Give the study's .key.json file first, then the sheets.")


@dataclass(frozen=True)
class Item:
    id: str
    swapped: bool  # the second system is on side A
    questions: tuple[str, ...]  # as on the sheet


@dataclass(frozen=True)
class Key:
    systems: tuple[str, ...]
    data: str | None
    fingerprint: str
    seed: int
    items: dict[str, Item]  # by their numbers on the sheet
