"""A leaderboard's entries by data set, and the published figures that it quotes."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from qgbench.leaderboard.entries import Entry, entry_folders, read_entry
from qgbench.scoring.bundled import read_published


class Board:
    def __init__(self, folder: Path) -> None:
        self.folder, self.published = folder, read_published(folder)
        entries = groupby(map(read_entry, entry_folders(folder)), lambda entry: entry.data)
        self.entries = {data: ranked(group, "row") for data, group in entries}


def ranked(entries: Iterable[Entry], protocol: str) -> list[Entry]:
    return sorted(entries, key=lambda entry: -(entry.figures.protocols[protocol].bleu4 or 0))
