"""A leaderboard's entries by data set, and the published figures that it quotes."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from qgbench.base.validation import build
from qgbench.io.toml import read_toml
from qgbench.leaderboard.entries import Entry, entry_folders, read_entry


@dataclass(frozen=True)
class Published:
    data: str
    system: str
    protocol: str
    source: str
    bleu4: float
    meteor: float | None = None
    rouge_l: float | None = None


@dataclass(frozen=True)
class _PublishedFile:
    figures: tuple[Published, ...] = ()


class Board:
    def __init__(self, folder: Path) -> None:
        self.folder, file = folder, folder / "published.toml"
        entries = groupby(map(read_entry, entry_folders(folder)), lambda entry: entry.data)
        self.entries = {data: ranked(group, "row") for data, group in entries}
        values = read_toml(file) if file.exists() else {}
        self.published = build(_PublishedFile, values, str(file)).figures


def ranked(entries: Iterable[Entry], protocol: str) -> list[Entry]:
    return sorted(entries, key=lambda entry: -(entry.figures.protocols[protocol].bleu4 or 0))
