"""A run's folder: its files, and the rule that it holds one run only."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qgbench.base.errors import QGBenchError, some
from qgbench.base.stored import RUN
from qgbench.io.files import remove_leftovers, require_unchanged
from qgbench.runs.record import FinishedRun, Plan, RunRecord
from qgbench.training.loop import TrainingFiles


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

    def begun_with(self, wanted: Plan, defaults: Mapping[str, Any]) -> dict[str, Any] | None:
        """The settings of a run that the same command began here, if its preset has changed."""
        record = RUN.read(self.record, RunRecord) if self.record.exists() else None
        if record and record.same_command(wanted) and record.differences(wanted, defaults):
            as_begun = replace(wanted, settings=record.settings)
            return None if record.differences(as_begun, defaults) else record.settings
        return None

    def check(self, wanted: Plan, defaults: Mapping[str, Any]) -> RunRecord | None:
        """The record of the same run, if it was begun here. Refuses anything else in the folder."""
        if not self.record.exists():
            if self.path.is_file() or any(self.path.glob("[!.]*")):
                raise QGBenchError(f"{self.path} holds other files. Give --out a new folder.")
            return None
        record = RUN.read(self.record, RunRecord)
        if changes := record.differences(wanted, defaults):
            raise QGBenchError(
                f"{self.path} holds a run with other settings or data: its {some(changes)}. "
                "Give --out a new folder, or delete that one."
            )
        return record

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
