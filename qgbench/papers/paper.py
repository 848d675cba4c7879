"""A paper's tables and claims, as its TOML file in leaderboard/papers states them."""

from dataclasses import dataclass, field
from typing import Any

from qgbench.base.errors import unknown_name
from qgbench.base.validation import Natural, Positive, build, require
from qgbench.io.files import bundled
from qgbench.io.toml import read_toml

FOLDER = "papers"  # within a leaderboard


@dataclass(frozen=True)
class PaperRow:
    system: str  # as the paper calls it
    baseline: str | None = None
    seeds: Positive = 1  # how many we train
    published: tuple[float, ...] = ()  # by column; none for a row that only we have
    std: tuple[float, ...] = ()
    reason: str | None = None  # why we can have no figure


@dataclass(frozen=True)
class Claim:
    """That one row of a table is better than another."""

    text: str
    better: str
    worse: str
    column: str = "bleu4"  # or any other key of a score
    lower: bool = False  # lower is better
    gap_above: str | None = None  # a table where the same two rows are said to be closer
    published: tuple[float, float] | None = None  # where the table has no such column


@dataclass(frozen=True)
class PaperTable:
    name: str
    title: str
    columns: tuple[str, ...]
    rows: tuple[PaperRow, ...]
    number: str = ""  # in the paper
    data: str | None = None
    whole_data: tuple[str, ...] = ()  # used in place of `data` by a user who has prepared one
    protocol: str | None = None  # for a table of leaderboard entries
    experiment: str | None = None  # for a table that an experiment of its own fills
    decimals: Natural = 2
    note: str = ""
    claims: tuple[Claim, ...] = ()

    def __post_init__(self) -> None:
        widths = {len(each) for row in self.rows for each in (row.published, row.std)}
        named = {system for claim in self.claims for system in (claim.better, claim.worse)}
        require(
            (widths <= {0, len(self.columns)}, "each row needs a figure for every column."),
            (named <= {row.system for row in self.rows}, "a claim names a row that isn't there."),
        )

    def row(self, system: str) -> PaperRow:
        return next(row for row in self.rows if row.system == system)


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    authors: str
    training_order: tuple[str, ...]  # of baselines: the longest and most wanted first
    differences: tuple[str, ...]
    tables: tuple[PaperTable, ...]
    paper_settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by baseline

    def tables_called(self, name: str | None) -> list[PaperTable]:
        """The tables with this name or number, where "2" takes in "2a". With None, all of them."""
        if name is None:
            return list(self.tables)
        found = [
            table
            for table in self.tables
            if name in (table.name, table.number, table.number.rstrip("ab")) and name
        ]
        if not found:
            numbers = {table.number for table in self.tables if table.number}
            raise unknown_name("table", name, {*numbers, *(table.name for table in self.tables)})
        return found


def paper_names() -> list[str]:
    return sorted(path.stem for path in (bundled("leaderboard") / FOLDER).glob("*.toml"))


def load_paper(name: str) -> Paper:
    if name not in paper_names():
        raise unknown_name("paper", name, paper_names())
    path = bundled("leaderboard") / FOLDER / f"{name}.toml"
    return build(Paper, {"name": name, **read_toml(path)}, str(path))
