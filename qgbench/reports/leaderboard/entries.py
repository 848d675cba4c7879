"""A leaderboard entry on disk: its predictions, and the record of where they came from."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from qgbench.config import require
from qgbench.errors import QGBenchError
from qgbench.files import locked, remove_leftovers, replacing, write_bytes, write_json
from qgbench.reports.figures import Figures
from qgbench.scoring.interrogatives import type_names
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.scoring.result import computed
from qgbench.stored import read_stored

FORMAT_VERSION = 1
RECORD, PREDICTIONS = "entry.json", "predictions.jsonl.gz"
LOCK = "entries"  # in the board itself, since those who share it needn't share a cache
RANKED_METRICS = ("bleu4", "meteor", "rouge_l")


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    data: str
    fingerprint: str  # of the test split
    training_data: str | None
    overlap: str | None  # how the system may have seen the test split
    initial_weights: str | None
    budget: str | None
    training_time: str | None
    command: str | None
    run: dict[str, Any] | None  # a baseline's whole run.json
    qgbench: str
    figures: Figures

    def __post_init__(self) -> None:
        protocols = self.figures.protocols
        whole = protocols.keys() == set(PROTOCOLS) and all(
            getattr(scores, key) is not None and len((scores.intervals or {}).get(key, ())) == 2
            for scores in protocols.values()
            for key in RANKED_METRICS
        )
        supports = [kind.support for kind in self.figures.interrogative_recall.values()]
        require(
            (whole, "figures must have every protocol and metric, with intervals."),
            (
                len(supports) == len(type_names(False)) and sum(supports) > 0,
                "figures must have every question type.",
            ),
        )

    @property
    def label(self) -> str:
        return self.name + " †" * bool(self.overlap)

    def folder(self, board: Path) -> Path:
        return board / self.data / self.name


def entry_folders(board: Path) -> list[Path]:
    """Also those that have lost one of their two files."""
    files = [*board.glob(f"[!.]*/[!.]*/{RECORD}"), *board.glob(f"[!.]*/[!.]*/{PREDICTIONS}")]
    return sorted({file.parent for file in files})


def read_entry(folder: Path) -> Entry:
    path = folder / RECORD
    entry = read_stored(path, Entry, FORMAT_VERSION, "Restore it.")
    if entry.folder(folder.parent.parent) != folder:
        raise QGBenchError(f"{path} describes {entry.data}/{entry.name}. Move it back there.")
    return entry


def write_entry(board: Path, entry: Entry, ids: Sequence[str], questions: Sequence[str]) -> Path:
    """Both files appear at once. Only the very same entry may be there already."""
    pairs = zip(ids, questions, strict=True)
    lines = "".join(json.dumps({"id": key, "prediction": text}) + "\n" for key, text in pairs)
    folder = entry.folder(board)
    packed = gzip.compress(lines.encode(), mtime=0)
    record: dict[str, Any] = {"format_version": FORMAT_VERSION, **asdict(entry)}
    for name, scores in entry.figures.protocols.items():
        record["figures"]["protocols"][name] = computed(scores)
    with locked(board / LOCK):
        remove_leftovers(folder.parent, "*")
        for other in (each for each in entry_folders(board) if each.parent == folder.parent):
            if (theirs := read_entry(other).fingerprint) != entry.fingerprint:
                raise QGBenchError(
                    f"{other} was scored on another test split of {entry.data}: its fingerprint is "
                    f"{theirs}, not {entry.fingerprint}. Use another --board, or delete the "
                    "earlier entries."
                )
        if not folder.exists():
            with replacing(folder) as staging:
                write_json(staging / RECORD, record)
                write_bytes(staging / PREDICTIONS, packed)
        elif read_entry(folder) == entry:
            write_bytes(folder / PREDICTIONS, packed)  # which mends a damaged file
        else:
            raise QGBenchError(
                f"{folder} holds another entry. Choose another --name, or delete it."
            )
    return folder
