"""A run's folder: its files, and the rule that it holds one run only."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qgbench.base.errors import QGBenchError, some
from qgbench.base.stored import RUN
from qgbench.io.files import (
    as_json,
    remove_leftovers,
    require_unchanged,
    sha256,
    write_bytes,
    write_json,
)
from qgbench.models.base import Row, Tables
from qgbench.runs.predicting import Decoded
from qgbench.runs.record import Clock, FinishedRun, Plan, RunRecord, Trained
from qgbench.training.loop import LogLine, TrainingFiles, write_predictions


class RunFolder(TrainingFiles):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.record = path / "run.json"
        self.tables = path / "vocabulary.json"
        self.decoded = path / "decoded.json"
        self.curve = path / "learning-curve.png"
        self.predictions = path / "predictions.jsonl"
        self.scores = path / "scores.json"

    def read_finished(self) -> FinishedRun:
        if not self.record.is_file():
            raise QGBenchError(f"{self.path} isn't a run's folder: it has no {self.record.name}.")
        if not RUN.read(self.record, RunRecord).finished:
            raise QGBenchError(f"The run in {self.path} isn't finished. Run its command again.")
        record = RUN.read(self.record, FinishedRun)
        for path in (self.tables, self.predictions):  # either may have been left behind
            require_unchanged(path, record.checksums.get(path.name) if path.exists() else None)
        return record

    def earlier(self) -> RunRecord | None:
        """The record of the run that was begun here. Refuses a folder with anything else."""
        if self.record.exists():
            return RUN.read(self.record, RunRecord)
        if self.path.is_file() or any(self.path.glob("[!.]*")):
            raise QGBenchError(f"{self.path} holds other files. Give --out a new folder.")
        return None

    def require_same(self, earlier: RunRecord, wanted: Plan, defaults: Mapping[str, Any]) -> None:
        if changes := earlier.differences(wanted, defaults):
            raise QGBenchError(
                f"{self.path} holds a run with other settings or data: its {some(changes)}. "
                "Give --out a new folder, or delete that one."
            )

    def begin(self, record: RunRecord, tables: Tables, earlier: RunRecord | None) -> None:
        """For the process that has claimed the folder."""
        if self.earlier() != earlier:
            raise QGBenchError(f"Another process has just trained in {self.path}. Run again.")
        text = as_json(tables).encode(errors="replace")
        record.checksums[self.tables.name] = hashlib.sha256(text).hexdigest()
        write_json(self.record, RUN.table(record))
        write_bytes(self.tables, text)

    def finish(
        self,
        record: RunRecord,
        rows: Sequence[Row],
        decoded: Decoded,
        last: LogLine,
        selected: dict[str, Any],
    ) -> None:
        """`last` is the training log's last line."""
        write_predictions(self.predictions, {r["id"]: decoded.questions[r["id"]] for r in rows})
        record.checksums[self.predictions.name] = sha256(self.predictions)
        clocks = {name: Clock(last[name], decoded.clocks[name]) for name in decoded.clocks}
        finished = FinishedRun(
            **vars(replace(record, finished=True)),
            seconds=clocks["seconds"],
            processor_seconds=clocks["processor_seconds"],
            dropped_placeholders=decoded.dropped_placeholders,
            cut_passages=decoded.cut_passages,
            trained=Trained(last["step"], last["examples"]),
            selected=selected,
        )
        write_json(self.record, RUN.table(finished))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise QGBenchError(
                f"Another process is training in {self.path}. Wait, or choose another --out."
            ) from None
        with held:
            remove_leftovers(self.path, "*")
            yield
