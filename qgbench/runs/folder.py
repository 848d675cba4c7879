"""A run's folder: its files, and the rule that one process at a time writes one run there."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from qgbench.base.errors import QGBenchError
from qgbench.io.files import as_json, remove_leftovers, require_unchanged, write_bytes
from qgbench.models.base import Tables
from qgbench.store.run import (
    PREDICTIONS,
    RECORD,
    RUN,
    TABLES,
    FinishedRun,
    RunRecord,
    read_finished,
)
from qgbench.training.loop import TrainingFiles


class RunFolder(TrainingFiles):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.record = path / RECORD
        self.tables = path / TABLES
        self.predictions = path / PREDICTIONS
        self.journal = path / "decoded.json"
        self.curve = path / "learning-curve.png"
        self.scores = path / "scores.json"
        self.trials = path / "trials"
        self.data = path / "data"  # the rows of a user's file that it was tested on

    def read_finished(self) -> FinishedRun:
        return read_finished(self.path)

    def read_tables(self, record: RunRecord) -> Tables:
        require_unchanged(self.tables, record.checksums.get(TABLES))
        try:
            return dict(json.loads(self.tables.read_bytes()))
        except (FileNotFoundError, TypeError, ValueError, RecursionError):
            raise self.damaged_tables() from None

    def damaged_tables(self) -> QGBenchError:
        return QGBenchError(f"{self.tables} is missing or damaged. Restore it.")

    def earlier(self) -> RunRecord | None:
        """Read the record of the run that was begun here. Refuse a folder with anything else."""
        if self.record.exists():
            return RUN.read(self.record, RunRecord)
        if self.path.is_file() or any(self.path.glob("[!.]*")):
            raise QGBenchError(f"{self.path} holds other files. Give --out a new folder.")
        return None

    def begin(self, record: RunRecord, tables: Tables, earlier: RunRecord | None) -> None:
        """Write the record and the tables. `earlier` is what was here before the claim."""
        if self.earlier() != earlier:
            raise QGBenchError(f"Another process has just trained in {self.path}. Run again.")
        text = as_json(tables).encode(errors="replace")
        record.checksums[TABLES] = hashlib.sha256(text).hexdigest()
        RUN.write(self.record, record)
        write_bytes(self.tables, text)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other processes out, and clear away what a killed one left."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise QGBenchError(
                f"Another process is training in {self.path}. Wait, or choose another --out."
            ) from None
        with lock:
            remove_leftovers(self.path, "*")
            yield
