"""A leaderboard entry on disk: its record, its predictions and its resamples."""

import gzip
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.files import locked, remove_leftovers, replacing, write_bytes
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.scoring.result import Seed, as_plain
from qgbench.store.entry import (
    ENTRY,
    PREDICTIONS_FILE,
    RECORD_FILE,
    RESAMPLES_FILE,
    Entry,
    read_entry,
)
from qgbench.store.resamples import Resamples, write_resamples
from qgbench.store.scores import Figures
from qgbench.store.signature import SETS

Rows = Sequence[Mapping[str, object]]  # of an entry's predictions

LOCK = "entries"  # in the board itself, since those who share it needn't share a cache
RANKED_METRICS = ("bleu4", "meteor", "rouge_l")
SET_METRICS = (
    "qa_aligned_f1",
    "qa_aligned_precision",
    "qa_aligned_recall",
    "answers_found",
    "distinct_pairs",
    "text_covered",
    "pairs_per_paragraph",
)


def entry_folders(board: Path) -> list[Path]:
    """List a board's entries, including any that has lost its record or its predictions."""
    patterns = (f"[!.]*/[!.]*/{name}" for name in (RECORD_FILE, PREDICTIONS_FILE))
    return sorted({file.parent for pattern in patterns for file in board.glob(pattern)})


def open_entry(folder: Path) -> Entry:
    """Read an entry's record, and require that it is whole and in its place."""
    entry = read_entry(folder)
    path = folder / RECORD_FILE
    if entry.folder(folder.parent.parent) != folder:
        raise QGBenchError(f"{path} describes {entry.task}/{entry.name}. Move it back there.")
    figures = entry.figures
    protocols = {SETS} if entry.holds_sets else PROTOCOLS.keys()
    needed = {*SET_METRICS} if entry.holds_sets else {"bleu4", "rouge_l"}
    if not (
        figures.protocols.keys() == figures.groups.keys() == protocols
        and all(needed <= scores.keys() for scores in figures.protocols.values())
        and len({frozenset(scores) for scores in figures.protocols.values()}) == 1
    ):
        raise QGBenchError(f"{path} must have every protocol and metric. Restore it.")
    return entry


def sample_of(board: Path, task: str) -> int | None:
    """Give the size of the sample that a ranking of sets has, if it has entries and a sample."""
    folders = (folder for folder in entry_folders(board) if folder.parent.name == task)
    return next((open_entry(folder).sample for folder in folders), None)


def figures_of(seed: Seed) -> Figures:
    """Give the part of a seed that an entry's record keeps."""
    return Figures(
        signature=seed.signature,
        groups=seed.groups,
        protocols=seed.values,
        answer_inclusion=asdict(seed.answer_inclusion) if seed.answer_inclusion else None,
        interrogative_recall=as_plain(seed.interrogative_recall),
        question_types={
            name: {key: float(part[key]) for key in ("rows", *RANKED_METRICS) if key in part}
            for name, part in seed.breakdowns.get("question-type", {}).items()
        },
    )


def write_entry(board: Path, entry: Entry, rows: Rows, resamples: dict[str, Resamples]) -> Path:
    """Store an entry, whose files appear at once. Only the same one may be there already."""
    folder = entry.folder(board)
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()

    def write_files(target: Path, record: Entry) -> None:
        if not record.address:
            write_bytes(target / PREDICTIONS_FILE, gzip.compress(lines, mtime=0))
        write_figures(target, record, resamples)

    with locked(board / LOCK):
        remove_leftovers(folder.parent, "*")
        _require_one_split(board, entry)
        if not folder.exists():
            with replacing(folder) as staging:
                write_files(staging, entry)
        elif folder not in entry_folders(board):  # only its page is left
            write_files(folder, entry)
        else:
            earlier = open_entry(folder)
            if not _has_same_predictions(earlier, folder, entry, lines):
                raise QGBenchError(
                    f"{folder} holds another entry. Choose another --name, or delete it."
                )
            # What was stated before, such as an overlap, isn't lost by going unsaid now.
            said = {name: value for name, value in vars(entry).items() if value is not None}
            write_files(folder, replace(earlier, **said))
    return folder


def write_figures(folder: Path, entry: Entry, resamples: dict[str, Resamples]) -> None:
    """Write an entry's record and resamples. After a kill between them, it is scored again."""
    (folder / RESAMPLES_FILE).unlink(missing_ok=True)
    ENTRY.write(folder / RECORD_FILE, entry)
    write_resamples(folder / RESAMPLES_FILE, resamples)


def _require_one_split(board: Path, entry: Entry) -> None:
    for folder in entry_folders(board):
        if folder.parent.name == entry.task:
            theirs = open_entry(folder).figures.signature
            if not entry.figures.signature.has_split_of(theirs):
                raise QGBenchError(
                    f"{folder} was scored on another test split of {entry.data}: its signature is "
                    f"{theirs}. Use another --board, or delete the earlier entries."
                )
            if entry.holds_sets and theirs.subset != entry.figures.signature.subset:
                size = f"--sample {theirs.subset.rows}" if theirs.subset else "no --sample"
                raise QGBenchError(f"{folder} was scored on other paragraphs. Give {size}.")


def _has_same_predictions(earlier: Entry, folder: Path, entry: Entry, lines: bytes) -> bool:
    """Compare the predictions or, where the stored ones can't be read, their figures."""
    try:
        return gzip.decompress((folder / PREDICTIONS_FILE).read_bytes()) == lines
    except (OSError, EOFError, zlib.error):
        protocol = entry.figures.signature.protocol
        stored = earlier.figures.protocols[protocol]
        found = entry.figures.protocols[protocol]
        return all(math.isclose(stored[key], found[key]) for key in stored.keys() & found.keys())
