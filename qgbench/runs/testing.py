"""Test rows through a model that is ready, and the finished run that comes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from operator import itemgetter

import numpy as np

from qgbench.base.progress import progress_bar
from qgbench.data.store import Prepared
from qgbench.decoding.generator import Generator
from qgbench.decoding.predictor import Journal, Predictor
from qgbench.io.files import sha256
from qgbench.models.base import Row
from qgbench.runs.folder import RunFolder
from qgbench.store.run import PREDICTIONS, RUN, Clock, FinishedRun, RunRecord, Trained
from qgbench.training.loop import write_predictions


@dataclass(frozen=True)
class Test:
    """Which rows a model is tested on, and where the result goes."""

    folder: RunFolder
    data: Prepared
    split: str
    limit: int | None = None

    def chosen(self, rows: Sequence[Row]) -> list[Row]:
        """Keep those of the split's rows that are within the limit: the same for every run."""
        if self.limit is None:
            return list(rows)
        ids = self.data.read(self.split, ["id"])["id"].to_pylist()
        drawn = {ids[index] for index in drawn_places(len(ids), self.limit, seed=0)}
        return [row for row in rows if row["id"] in drawn]


def drawn_places(size: int, count: int, seed: int) -> list[int]:
    """Draw so many of `size` places, in order. A larger draw holds each smaller one."""
    return sorted(np.random.RandomState(seed % 2**32).permutation(size)[:count].tolist())


@dataclass(frozen=True)
class Training:
    """How a model's training ended."""

    trained: Trained
    seconds: float
    processor_seconds: float
    selected: dict[str, int | float]


NO_TRAINING = Training(Trained(step=0, examples=0), seconds=0, processor_seconds=0, selected={})


@dataclass(frozen=True)
class Candidate:
    """A model that is ready to be tested."""

    generator: Generator
    identity: str  # for the journal: it changes if the weights do
    record: RunRecord
    training: Training = NO_TRAINING
    trained_on: str | None = None  # where `record.data` describes other data


def write_run(test: Test, candidate: Candidate, rows: Sequence[Row]) -> None:
    """Predict the rows' questions, and finish the run. The caller has claimed its folder."""
    folder = test.folder
    folder.path.mkdir(parents=True, exist_ok=True)
    journal = Journal(folder.journal, candidate.identity, itemgetter("id"))
    predictor = Predictor(candidate.generator, journal)
    with progress_bar("Decoding", len(rows), "row") as bar:
        questions = predictor.predict(rows, bar.update)
    predictor.report()
    best = {row["id"]: next(iter(found), "") for row, found in zip(rows, questions, strict=True)}
    write_predictions(folder.predictions, best)

    checksums = candidate.record.checksums | {PREDICTIONS: sha256(folder.predictions)}
    record = replace(candidate.record, finished=True, checksums=checksums)
    training = candidate.training
    decoding = {name: round(seconds, 1) for name, seconds in predictor.clocks.items()}
    finished = FinishedRun(
        **{each.name: getattr(record, each.name) for each in fields(RunRecord)},
        seconds=Clock(training.seconds, decoding["seconds"]),
        processor_seconds=Clock(training.processor_seconds, decoding["processor_seconds"]),
        trained=training.trained,
        selected=training.selected,
        trained_on=candidate.trained_on,
        split=test.split,
        limit=test.limit,
        dropped_placeholders=predictor.dropped_placeholders,
        cut_passages=predictor.cut_passages,
        unanswered=len(predictor.unanswered),
    )
    RUN.write(folder.record, finished)
