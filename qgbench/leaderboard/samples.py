"""A few of an entry's questions, for its page."""

import gzip
import json
import zlib
from pathlib import Path
from typing import NamedTuple

from qgbench.leaderboard.measuring import Rescorer
from qgbench.scoring.join import join
from qgbench.scoring.predictions import read_predictions
from qgbench.store.entry import ENTRY, PREDICTIONS_FILE, Entry

SAMPLES = 10


class Sample(NamedTuple):
    id: str
    prediction: str
    gold: str | None = None
    answer: str | None = None


def stored_samples(entry: Entry, folder: Path) -> list[Sample]:
    """Take evenly spaced rows from the entry's own file. An entry by reference has none."""
    if entry.address:
        return []
    path = folder / PREDICTIONS_FILE
    try:
        lines = gzip.decompress(path.read_bytes()).splitlines()
        rows = [json.loads(lines[row]) for row in _evenly_spaced(len(lines))]
        if entry.holds_sets:
            return [Sample(row["id"], row["question"], answer=row["answer"]) for row in rows]
        return [Sample(str(row["id"]), str(row["prediction"])) for row in rows]
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise ENTRY.damaged(path) from None


def samples_with_gold(entry: Entry, folder: Path, rescorer: Rescorer) -> list[Sample]:
    """Take the same rows, each with its gold question and answer. A chosen pair has none."""
    if entry.holds_sets:
        return stored_samples(entry, folder)
    gold = rescorer.gold(entry)
    questions = join(read_predictions(folder), gold, subset=False).questions
    answers = gold.answers or [""] * len(questions)
    return [
        Sample(gold.ids[row], questions[row], gold.questions[row][0], answers[row])
        for row in _evenly_spaced(len(questions))
    ]


def _evenly_spaced(size: int) -> range:
    step = max(1, size // SAMPLES)
    return range(step // 2, size, step)[:SAMPLES]
