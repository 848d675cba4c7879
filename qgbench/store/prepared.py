"""The manifest of a prepared folder, with the rules that the data was made by."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from annotated_types import Len

from qgbench.base.validation import Natural, require
from qgbench.store.format import Format, Table

MANIFEST = "manifest.json"
# Each Parquet file carries the manifest's key under this name, so a mixed folder is noticed.
KEY_FIELD = b"qgbench.key"


@dataclass(frozen=True)
class Split:
    """Which of a source's rows make a split. With no rule, it is all of them."""

    source: str
    articles: Annotated[tuple[Natural, ...], Len(1, 2)] | None = None  # [first] or [first, end]
    half: Literal[0, 1] | None = None  # by a hash of the id
    documents: tuple[float, float] | None = None  # a range of shares, such as [0.8, 0.9]
    zhou_lines: str | None = None  # a source of Zhou's lines, to be traced back to `source`
    zhou_ids: str | None = None  # a source with each of those lines' SQuAD id
    named: bool = False  # the rows that the source itself puts in this split
    rows: int | None = None
    fingerprint: str | None = None

    @property
    def sources(self) -> list[str]:
        return [name for name in (self.zhou_lines, self.zhou_ids, self.source) if name]

    def __post_init__(self) -> None:
        rules = [self.articles, self.half, self.documents, self.zhou_lines, self.named or None]
        low, high = self.documents or (0, 1)
        require(
            (
                sum(rule is not None for rule in rules) <= 1,
                "articles, half, documents, named and zhou_lines exclude each other.",
            ),
            (0 <= low < high <= 1, "documents is a range within 0 to 1, such as [0.8, 0.9]."),
        )


@dataclass(frozen=True, kw_only=True)
class Rules:
    """A recipe without its sources, whose paths say nothing about the data."""

    name: str
    splits: Annotated[dict[str, Split], Len(1)]
    description: str = ""
    terms: str = ""  # shown before a download
    without_download: str = ""  # advice for when a download fails
    notes: tuple[str, ...] = ()  # traps that users should hear of
    columns: dict[str, str] = field(default_factory=dict)
    entities: Literal["names", "all"] = "names"
    answer_match: Literal["exact", "fuzzy"] = "exact"
    non_spans: Literal["keep", "drop"] = "keep"  # answers that aren't a span of their text
    marco_version: Literal["1.1", "2.1"] | None = None  # queries of the other one are refused
    keyword_queries: bool = False  # a question with no interrogative word is "other", not yes/no
    language: str = "en"
    seed: int = 0
    one_file: bool = False  # it was made up for a data file, so a split may come out empty

    @property
    def split_by_lot(self) -> bool:
        """Whether this is a data file that has no splits of its own."""
        return self.one_file and not any(split.named for split in self.splits.values())


@dataclass(frozen=True)
class SourceFile:
    file: str
    sha256: str
    official: bool | None  # None where the recipe has no checksum


@dataclass(frozen=True)
class SplitSummary:
    """What became of a split's source rows."""

    from_: list[str]
    rows: int
    dropped: dict[str, int]
    bad_rows: list[dict[str, str]]  # each one's id and reason
    fingerprint: str
    standard: bool | None  # None where the recipe has no fingerprint
    difference: str | None  # why this isn't the recipe's standard split
    sha256: str | None  # of its Parquet file, once there is one
    repaired: dict[str, int]  # this and the next count rows that were written
    without_span: dict[str, int]


@dataclass(frozen=True)
class Manifest:
    name: str
    key: str  # it changes whenever the output might
    recipe: Rules
    sources: dict[str, list[SourceFile]]
    tagger: str
    versions: dict[str, str]
    splits: dict[str, SplitSummary]

    def __post_init__(self) -> None:
        used = {source for split in self.splits.values() for source in split.from_}
        agree = self.splits.keys() == self.recipe.splits.keys() and used <= self.sources.keys()
        require((agree, "its parts don't agree."))


def checksums(sources: dict[str, list[SourceFile]]) -> list[str]:
    """List the checksums of all the source files, in an order that ignores their names."""
    return sorted(file.sha256 for files in sources.values() for file in files)


def _count_mended_rows(manifest: Table) -> Table:
    """Version 2 counts mended rows and rows without a span, and marks a data file's recipe."""
    uncounted: Table = {"repaired": {}, "without_span": {}}
    splits = {name: uncounted | split for name, split in manifest["splits"].items()}
    rules = manifest["recipe"]["splits"].values()
    one_file = all(rule["source"] == "data" and rule["documents"] for rule in rules)
    return manifest | {"splits": splits, "recipe": {"one_file": one_file} | manifest["recipe"]}


def _name_the_language(manifest: Table) -> Table:
    """Version 3 may be in another language than English."""
    return manifest | {"recipe": {"language": "en"} | manifest["recipe"]}


def _settle_non_spans(manifest: Table) -> Table:
    """Version 4 always states `non_spans`. Unstated, it was "drop" for MS MARCO alone."""
    recipe = manifest["recipe"]
    if recipe.get("non_spans") is not None:
        return manifest
    reasons = {reason for split in manifest["splits"].values() for reason in split["dropped"]}
    dropped_some = bool(reasons & {"answer not in a selected passage", "yes/no answer"})
    return manifest | {"recipe": recipe | {"non_spans": "drop" if dropped_some else "keep"}}


PREPARED = Format(
    "Run `qgbench prepare` again.", [_count_mended_rows, _name_the_language, _settle_non_spans]
)
