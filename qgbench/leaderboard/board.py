"""A leaderboard's systems by data set, their ranks, and the published figures that it quotes."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from qgbench.leaderboard.entries import Entry, entry_folders, read_entry, read_resamples
from qgbench.metrics.metric import Array
from qgbench.scoring.bundled import read_published
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.scoring.significance import RESAMPLES, Spread, p_value, welch_p_value


@dataclass(frozen=True)
class System:
    """Entries that differ only in their seed."""

    entries: Sequence[Entry]
    board: Path

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def name(self) -> str:
        return without_seed(self.first.name) if self.entries[1:] else self.first.name

    @property
    def label(self) -> str:
        return self.name + " †" * any(entry.overlap for entry in self.entries)

    def values(self, protocol: str, key: str = "bleu4") -> list[float]:
        """Of each seed. There are none of METEOR outside English."""
        found = (getattr(entry.figures.protocols[protocol], key) for entry in self.entries)
        return [value for value in found if value is not None]

    @cached_property
    def samples(self) -> dict[str, Array]:
        """The mean BLEU-4 on each resample of the rows, by protocol."""
        seeds = [read_resamples(e.folder(self.board)) or _unpaired(e) for e in self.entries]
        return {name: np.mean([each[name] for each in seeds], 0) for name in PROTOCOLS}

    def beats(self, other: "System", protocol: str) -> bool:
        """In BLEU-4, by the test that `compare` makes, at p < 0.05."""
        both = [system.values(protocol) for system in (self, other)]
        gap, gaps = (
            fmean(both[0]) - fmean(both[1]),
            self.samples[protocol] - other.samples[protocol],
        )
        spreads = [Spread(stdev(each), len(each)) for each in both if each[1:]]
        return (
            gap > 0
            and (welch_p_value(gap, gaps, spreads) if spreads else p_value(gap, gaps)) < 0.05
        )


class Board:
    def __init__(self, folder: Path) -> None:
        self.folder, self.published = folder, read_published(folder)
        entries = groupby(map(read_entry, entry_folders(folder)), lambda entry: entry.data)
        self.systems = {data: ordered(self._grouped(each), "row") for data, each in entries}

    def _grouped(self, entries: Iterable[Entry]) -> list[System]:
        groups: dict[str, list[Entry]] = {}
        for e in entries:
            facts = (
                e.description,
                e.training_data,
                e.initial_weights,
                (e.run or {}).get("overrides"),
            )
            groups.setdefault(repr([without_seed(e.name), *facts]), []).append(e)
        return [System(each, self.folder) for each in groups.values()]


def without_seed(name: str) -> str:
    return re.sub(r"\.seed\d+$", "", name)


def ordered(systems: Iterable[System], protocol: str) -> list[System]:
    return sorted(systems, key=lambda system: -fmean(system.values(protocol)))


def ranks(systems: Sequence[System], protocol: str) -> list[int]:
    """Of systems in order. Each shares the rank above, unless the first of that rank beats it."""
    found: list[int] = []
    for at, system in enumerate(systems):
        tied = found and not systems[found[-1] - 1].beats(system, protocol)
        found.append(found[-1] if tied else at + 1)
    return found


def _unpaired(entry: Entry) -> dict[str, list[float]]:
    """An entry of 0.1.0 has only its intervals, which make for a weaker test."""
    draws = np.random.RandomState(zlib.crc32(entry.name.encode())).standard_normal(RESAMPLES)
    bounds = {
        name: (each.intervals or {})["bleu4"] for name, each in entry.figures.protocols.items()
    }
    return {name: (draws * (high - low) / 3.92).tolist() for name, (low, high) in bounds.items()}
