"""A leaderboard's systems by data set, their ranks, and the published figures that it quotes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from qgbench.io.files import bundled
from qgbench.leaderboard.entries import entry_folders, open_entry
from qgbench.scoring.bundled import read_published
from qgbench.scoring.makers import entry_system, without_seed
from qgbench.scoring.result import Scores
from qgbench.scoring.significance import LEVEL
from qgbench.scoring.stored import is_outdated, stored_seed
from qgbench.store.entry import Entry

RANKED_BY = "bleu4"
SETS_RANKED_BY = "qa_aligned_f1"


@dataclass(frozen=True)
class System:
    """Entries that differ only in their seed, and their scores together."""

    name: str
    entries: Sequence[Entry]
    scores: Scores

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def label(self) -> str:
        """Its name, with a † if it may have seen the test split."""
        return f"{self.name} †" if self.scores.overlap else self.name

    @property
    def is_outdated(self) -> bool:
        """Whether it must be scored again before it can be tested or ranked."""
        return any(map(is_outdated, self.scores.runs.values()))

    @property
    def ranked_by(self) -> str:
        return SETS_RANKED_BY if self.first.holds_sets else RANKED_BY

    def mean(self, protocol: str) -> float:
        """Give the score that it is ranked by."""
        return self.scores.estimate(protocol, self.ranked_by).mean

    def p_value(self, other: "System", protocol: str) -> float:
        """Test the score that it is ranked by against another's, as `compare` does."""
        return self.scores.p_value(other.scores, protocol, self.ranked_by)

    def beats(self, other: "System", protocol: str) -> bool:
        return self.mean(protocol) > other.mean(protocol) and self.p_value(other, protocol) < LEVEL


class Board:
    """A leaderboard's folder, as its stored figures have it. No data set is read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.published = read_published(folder)
        by_task: dict[str, list[Entry]] = {}
        for entry in map(open_entry, entry_folders(folder)):
            by_task.setdefault(entry.task, []).append(entry)
        self.systems: dict[str, list[System]] = {}
        self.set_systems: dict[str, list[System]] = {}  # those that choose their own answers
        for task, entries in by_task.items():
            kind = self.set_systems if entries[0].holds_sets else self.systems
            kind[task] = ordered(self._grouped(entries), entries[0].figures.signature.protocol)

    @classmethod
    def bundled(cls) -> Self:
        """Open the leaderboard that ships with qgbench."""
        return cls(bundled("leaderboard"))

    def find(self, data: str, name: str) -> System | None:
        """Find a system by the name of any of its entries, with the seed or without."""
        for system in self.systems.get(data, ()):
            if any(name in (entry.name, without_seed(entry.name)) for entry in system.entries):
                return system
        return None

    def _grouped(self, entries: Iterable[Entry]) -> list[System]:
        groups: dict[str, list[Entry]] = {}
        for entry in entries:
            groups.setdefault(entry_system(entry), []).append(entry)
        systems = [self._system(group) for group in groups.values()]
        # Seeds under one name may have run with different settings, and so be two systems.
        names = Counter(system.name for system in systems)
        return [
            replace(system, name=system.first.name) if names[system.name] > 1 else system
            for system in systems
        ]

    def _system(self, entries: Sequence[Entry]) -> System:
        seeds = {entry.name: stored_seed(entry, entry.folder(self.folder)) for entry in entries}
        name = without_seed(entries[0].name) if len(entries) > 1 else entries[0].name
        return System(name, entries, Scores.of(seeds))


def ordered(systems: Iterable[System], protocol: str) -> list[System]:
    """Sort systems with the best first."""
    return sorted(systems, key=lambda system: -system.mean(protocol))


def ranks(systems: Sequence[System], protocol: str) -> list[int]:
    """Give each system one more than the number of systems that beat it.

    So no rank claims a lead that a test doesn't support, whatever the order of the systems.
    """
    return [1 + sum(other.beats(system, protocol) for other in systems) for system in systems]
