"""A leaderboard entry on disk: its predictions, and the record of where they came from."""

import gzip
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.base.stored import ENTRY, RESAMPLED
from qgbench.base.validation import require
from qgbench.io.files import locked, remove_leftovers, replacing, write_bytes, write_json
from qgbench.metrics.inclusion import AnswerInclusion
from qgbench.metrics.interrogatives import Recall
from qgbench.scoring import significance
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.scoring.result import ProtocolScores, Scores
from qgbench.text.question_words import type_names

RECORD, PREDICTIONS, RESAMPLES = "entry.json", "predictions.jsonl.gz", "resamples.json"
LOCK = "entries"  # in the board itself, since those who share it needn't share a cache
RANKED_METRICS = ("bleu4", "meteor", "rouge_l")


@dataclass(frozen=True)
class Figures:
    """The part of `Scores` that an entry keeps."""

    protocols: dict[str, ProtocolScores]
    answer_inclusion: AnswerInclusion | None
    interrogative_recall: dict[str, Recall]

    @classmethod
    def of(cls, scores: Scores) -> "Figures":
        protocols = {}
        for name, each in scores.protocols.items():
            bounds = {k: v for k, v in (each.intervals or {}).items() if k not in each.others}
            protocols[name] = replace(each, others={}, intervals=bounds)
        return cls(protocols, scores.answer_inclusion, scores.interrogative_recall)

    def signed_like(self, stored: "Figures") -> "Figures":
        """The signatures of 0.1.0 had no `answers` field."""
        if "|answers:" in stored.signature:
            return self
        old = {
            k: replace(v, signature=re.sub(r"\|answers:\w+", "", v.signature))
            for k, v in self.protocols.items()
        }
        return replace(self, protocols=old)

    @property
    def signature(self) -> str:
        return self.protocols["row"].signature


@dataclass(frozen=True)
class Provenance:
    name: str
    description: str
    training_data: str | None = None
    overlap: str | None = None  # how the system may have seen the test split
    initial_weights: str | None = None
    budget: str | None = None
    training_time: str | None = None
    command: str | None = None
    run: dict[str, Any] | None = None  # a baseline's whole run.json


@dataclass(frozen=True, kw_only=True)
class Entry(Provenance):
    data: str
    fingerprint: str  # of the test split
    qgbench: str
    figures: Figures

    def __post_init__(self) -> None:
        protocols = self.figures.protocols
        english = not any("|lang:" in scores.signature for scores in protocols.values())
        whole = protocols.keys() == set(PROTOCOLS) and all(
            getattr(scores, key) is not None and len((scores.intervals or {}).get(key, ())) == 2
            for scores in protocols.values()
            for key in RANKED_METRICS
            if english or key != "meteor"
        )
        supports = [kind.support for kind in self.figures.interrogative_recall.values()]
        require(
            (whole, "figures must have every protocol and metric, with intervals."),
            (
                (len(supports) == len(type_names(False)) and sum(supports) > 0)
                or not (english or supports),
                "figures must have every question type.",
            ),
        )

    def folder(self, board: Path) -> Path:
        return board / self.data / self.name


def entry_folders(board: Path) -> list[Path]:
    """Also those that have lost one of their two files."""
    files = [*board.glob(f"[!.]*/[!.]*/{RECORD}"), *board.glob(f"[!.]*/[!.]*/{PREDICTIONS}")]
    return sorted({file.parent for file in files})


def read_entry(folder: Path) -> Entry:
    path = folder / RECORD
    entry = ENTRY.read(path, Entry)
    if entry.folder(folder.parent.parent) != folder:
        raise QGBenchError(f"{path} describes {entry.data}/{entry.name}. Move it back there.")
    return entry


@dataclass(frozen=True)
class Resampled:
    """BLEU-4 on each resample of the rows, by protocol. All entries share the resamples."""

    bleu4: dict[str, list[float]]

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Resampled":
        return cls(
            {name: evaluation.samples(name)["bleu4"].round(3).tolist() for name in PROTOCOLS}
        )

    def __post_init__(self) -> None:
        sizes = [len(self.bleu4.get(name, ())) for name in PROTOCOLS]
        require(({*sizes} == {significance.RESAMPLES}, "bleu4 must have every resample."))


def read_resamples(folder: Path) -> dict[str, list[float]] | None:
    """The entries of 0.1.0 have none."""
    path = folder / RESAMPLES
    return RESAMPLED.read(path, Resampled).bleu4 if path.exists() else None


def write_entry(
    board: Path, entry: Entry, questions: Mapping[str, str], resampled: Resampled
) -> Path:
    """Its files appear at once. Only the very same entry may be there already."""
    lines = "".join(json.dumps({"id": k, "prediction": v}) + "\n" for k, v in questions.items())
    folder, packed = entry.folder(board), gzip.compress(lines.encode(), mtime=0)
    record, samples = ENTRY.table(entry), json.dumps(RESAMPLED.table(resampled)).encode()
    record["figures"]["protocols"] = {k: v.to_dict() for k, v in entry.figures.protocols.items()}
    with locked(board / LOCK):
        remove_leftovers(folder.parent, "*")
        for other in (each for each in entry_folders(board) if each.parent == folder.parent):
            theirs = read_entry(other).figures
            if entry.figures.signed_like(theirs).signature != theirs.signature:
                raise QGBenchError(
                    f"{other} was scored on another test split of {entry.data}: its signature is "
                    f"{theirs.signature}. Use another --board, or delete the earlier entries."
                )
        if not folder.exists():
            with replacing(folder) as staging:
                write_json(staging / RECORD, record)
                write_bytes(staging / PREDICTIONS, packed)
                write_bytes(staging / RESAMPLES, samples)
        elif (old := read_entry(folder)) == replace(
            entry, qgbench=old.qgbench, figures=entry.figures.signed_like(old.figures)
        ):
            write_bytes(folder / PREDICTIONS, packed)  # which mends a damaged file
            write_bytes(folder / RESAMPLES, samples)
        else:
            raise QGBenchError(
                f"{folder} holds another entry. Choose another --name, or delete it."
            )
    return folder
