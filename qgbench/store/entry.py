"""A leaderboard entry's record: where its predictions came from, and their figures."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qgbench.store.format import Format, Table
from qgbench.store.run import RUN, FinishedRun
from qgbench.store.scores import Figures, figures_table
from qgbench.store.signature import SETS

RECORD_FILE = "entry.json"
PREDICTIONS_FILE = "predictions.jsonl.gz"
RESAMPLES_FILE = "resamples.json"


@dataclass(frozen=True)
class Address:
    """Where others publish an entry's predictions, which the entry then doesn't hold."""

    url: str
    sha256: str
    size: int  # in bytes
    licence: str
    credit: str


@dataclass(frozen=True)
class Provenance:
    """What an entry says of its system."""

    name: str
    description: str
    training_data: str | None = None
    overlap: str | None = None  # how the system may have seen the test split
    initial_weights: str | None = None
    budget: str | None = None
    training_time: str | None = None
    command: str | None = None
    run: dict[str, Any] | None = None  # a baseline's run.json
    address: Address | None = None


@dataclass(frozen=True, kw_only=True)
class Entry(Provenance):
    """One seed of a system, scored on a test split, or for sets on a sample of its paragraphs."""

    data: str
    fingerprint: str  # of the test split
    qgbench: str
    figures: Figures = field(repr=False)

    @property
    def holds_sets(self) -> bool:
        return self.figures.signature.protocol == SETS

    @property
    def sample(self) -> int | None:
        """How many paragraphs its sets were scored on, if not on all."""
        subset = self.figures.signature.subset
        return subset.rows if subset and self.holds_sets else None

    @property
    def task(self) -> str:
        """The name of its ranking, and of that one's folder."""
        return sets_task(self.data) if self.holds_sets else self.data

    def folder(self, board: Path) -> Path:
        return board / self.task / self.name

    def run_record(self) -> FinishedRun | None:
        """Give the record of the run that made the predictions, if a run did."""
        if self.run is None:
            return None
        return RUN.record(Path(self.data, self.name, RECORD_FILE), self.run, FinishedRun)


def sets_task(data: str) -> str:
    """Name the ranking of sets on a data set."""
    return f"{data}-sets"


def _signature_as_record(table: Table) -> Table:
    """Version 1 held each protocol's signature as a string, and intervals over single rows."""
    run = table.get("run")
    if run:  # the earliest entries hold runs from before these three fields
        data = {"entities": "names", **run["data"]}
        hardware = {"kind": "cpu", **run["hardware"]}
        run = {"checkpoint": None, **run, "data": data, "hardware": hardware}
    return table | {"run": run, "figures": figures_table(table["figures"] | {"signature": None})}


ENTRY = Format("Restore it.", [_signature_as_record])


def read_entry(folder: Path) -> Entry:
    """Open the record in an entry's folder."""
    path = folder / RECORD_FILE
    entry = ENTRY.read(path, Entry)
    return entry if entry.run is None else replace(entry, run=RUN.upgrade(path, entry.run))
