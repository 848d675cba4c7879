"""A leaderboard entry on disk: its predictions, and the record of where they came from."""

import gzip
import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from qgbench.config import build, require
from qgbench.errors import QGBenchError
from qgbench.files import replacing, write_json
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.scoring.result import AnswerInclusion, ProtocolScores, Recall, Scores

FORMAT_VERSION = 1
RECORD, PREDICTIONS = "entry.json", "predictions.jsonl.gz"
RANKED_METRICS = ("bleu4", "meteor", "rouge_l")


@dataclass(frozen=True)
class Figures:
    """The part of `Scores` that an entry keeps."""

    protocols: dict[str, ProtocolScores]
    answer_inclusion: AnswerInclusion | None
    interrogative_recall: dict[str, Recall]

    @classmethod
    def of(cls, scores: Scores) -> "Figures":
        return cls(scores.protocols, scores.answer_inclusion, scores.interrogative_recall)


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
        require((whole, "figures must have every protocol and metric, with intervals."))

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
    try:
        values = json.loads(path.read_bytes())
        newer = values.pop("format_version") > FORMAT_VERSION
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise QGBenchError(f"{path} is missing or damaged. Restore it.") from None
    if newer:
        raise QGBenchError(f"{path} was written by a newer qgbench. Upgrade qgbench.")
    entry = build(Entry, values, f"{path} is damaged. Restore it")
    if entry.folder(folder.parent.parent) != folder:
        raise QGBenchError(f"{path} describes {entry.data}/{entry.name}. Move it back there.")
    return entry


def write_entry(board: Path, entry: Entry, ids: Sequence[str], questions: Sequence[str]) -> Path:
    """Both files appear at once. Only the very same entry may be there already."""
    pairs = zip(ids, questions, strict=True)
    lines = "".join(json.dumps({"id": key, "prediction": text}) + "\n" for key, text in pairs)
    folder = entry.folder(board)
    packed = gzip.compress(lines.encode(), mtime=0)
    if folder.exists():
        if read_entry(folder) != entry:
            raise QGBenchError(
                f"{folder} holds another entry. Choose another --name, or delete it."
            )
        with replacing(folder / PREDICTIONS) as temporary:  # which mends a damaged file
            temporary.write_bytes(packed)
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".adding-", dir=folder.parent))
    try:
        write_json(staging / "new" / RECORD, {"format_version": FORMAT_VERSION, **asdict(entry)})
        (staging / "new" / PREDICTIONS).write_bytes(packed)
        (staging / "new").rename(folder)
    finally:
        shutil.rmtree(staging)
    return folder
