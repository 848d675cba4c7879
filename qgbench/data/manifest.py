"""A prepared folder's manifest. docs/data.md describes it."""

from dataclasses import dataclass, field
from typing import Any

from qgbench.base.stored import PREPARED
from qgbench.base.validation import require
from qgbench.data.recipes import Rules

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class SourceFile:
    file: str
    sha256: str
    official: bool | None


def checksums(sources: dict[str, list[SourceFile]]) -> list[str]:
    return sorted(file.sha256 for files in sources.values() for file in files)


@dataclass(frozen=True)
class SplitSummary:
    from_: list[str]
    rows: int
    dropped: dict[str, int]
    bad_rows: list[dict[str, str]]  # each one's id and reason
    fingerprint: str
    standard: bool | None  # None where the recipe has no fingerprint
    difference: str | None  # why this isn't the recipe's standard split
    sha256: str | None = None
    # Both count rows that were written.
    repaired: dict[str, int] = field(default_factory=dict)
    without_span: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    name: str
    key: str  # it changes whenever the output might
    recipe: Rules
    sources: dict[str, list[SourceFile]]
    tagger: str
    versions: dict[str, str]
    splits: dict[str, SplitSummary]

    def table(self) -> dict[str, Any]:
        """Version 2 added null offsets, and 3 other languages. Other data stays at version 1."""
        has_nulls = any(split.without_span for split in self.splits.values())
        version = 3 if self.recipe.language != "en" else 2 if has_nulls else 1
        return PREPARED.table(self) | {"format_version": version}

    def __post_init__(self) -> None:
        used = {source for split in self.splits.values() for source in split.from_}
        agree = self.splits.keys() == self.recipe.splits.keys() and used <= self.sources.keys()
        require((agree, "its parts don't agree."))
