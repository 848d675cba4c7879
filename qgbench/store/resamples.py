"""How an entry's scores move when each article is left out, for intervals and paired tests."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qgbench.base.validation import Positive, require
from qgbench.io.files import write_text
from qgbench.store.format import Format, Table

Unit = Literal["article", "paragraph", "passage", "row"]
DECIMALS = 5


@dataclass(frozen=True)
class Resamples:
    """Under one protocol, each score without one block of the units, minus the whole score."""

    unit: Unit
    units: Positive
    shifts: dict[str, list[float]]  # by the score's key, with a number for each block

    def __post_init__(self) -> None:
        sizes = {len(shifts) for shifts in self.shifts.values()}
        require((len(sizes) <= 1 and 0 not in sizes, "shifts must all have the same length."))


@dataclass(frozen=True)
class _File:
    protocols: dict[str, Resamples]


def _forget_resampled_rows(table: Table) -> Table:
    """Version 1 resampled single rows, which says nothing of articles. Its entry is scored anew."""
    return {"protocols": {}}


RESAMPLES = Format("Delete it, and run `qgbench leaderboard build`.", [_forget_resampled_rows])


def read_resamples(path: Path) -> dict[str, Resamples]:
    """Open an entry's resamples, by protocol. An entry that has none gives an empty table."""
    return RESAMPLES.read(path, _File).protocols if path.exists() else {}


def write_resamples(path: Path, protocols: dict[str, Resamples]) -> None:
    """Write an entry's resamples, rounded and on one line to keep the file small."""
    table = RESAMPLES.table(_File(protocols))
    for resamples in table["protocols"].values():
        for shifts in resamples["shifts"].values():
            shifts[:] = [round(shift, DECIMALS) for shift in shifts]
    write_text(path, json.dumps(table, separators=(",", ":")) + "\n")
