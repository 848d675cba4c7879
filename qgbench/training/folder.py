"""A run's folder: its files, its record, and the rule that it holds one run only."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qgbench.data.run_record import (
    FORMAT_VERSION,
    RECORD,
    FinishedRecord,
    Record,
    differences,
    read_record,
)
from qgbench.errors import QGBenchError, some
from qgbench.files import remove_leftovers, write_json, write_text


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / RECORD
        self.tables = path / "vocabulary.json"
        self.best = path / "model.safetensors"
        self.resume = path / "resume.safetensors"
        self.decoded = path / "decoded.json"
        self.log = path / "log.jsonl"
        self.curve = path / "learning-curve.png"
        self.dev_predictions = path / "dev-predictions.jsonl"
        self.predictions = path / "predictions.jsonl"
        self.scores = path / "scores.json"

    def read_record(self, kind: type[Record] = Record) -> dict[str, Any]:
        return dict(read_record(self.path, kind))

    def read_finished(self) -> dict[str, Any]:
        if not self.record.is_file():
            raise QGBenchError(f"{self.path} isn't a run's folder: it has no {self.record.name}.")
        if not self.read_record()["finished"]:
            raise QGBenchError(f"The run in {self.path} isn't finished. Run its command again.")
        return self.read_record(FinishedRecord)

    def write_record(self, record: Mapping[str, Any]) -> None:
        write_json(self.record, {"format_version": FORMAT_VERSION, **record})

    def check(
        self, wanted: Mapping[str, Any], defaults: Mapping[str, Any]
    ) -> dict[str, Any] | None:
        """The record of the same run, if it was begun here. Refuses anything else in the folder."""
        if not self.record.exists():
            if self.path.is_file() or any(self.path.glob("[!.]*")):
                raise QGBenchError(f"{self.path} holds other files. Give --out a new folder.")
            return None
        record = self.read_record()
        if changes := differences(record, wanted, defaults):
            raise QGBenchError(
                f"{self.path} holds a run with other settings or data: its {some(changes)}. "
                "Give --out a new folder, or delete that one."
            )
        return record

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise QGBenchError(
                f"Another process is training in {self.path}. Wait, or choose another --out."
            ) from None
        try:
            remove_leftovers(self.path, "*")
            yield
        finally:
            lock.release()


def write_json_lines(path: Path, values: Iterable[Any]) -> None:
    write_text(path, "".join(json.dumps(value) + "\n" for value in values))


def write_predictions(path: Path, ids: Iterable[str], questions: Iterable[str]) -> None:
    pairs = zip(ids, questions, strict=True)
    write_json_lines(path, ({"id": row_id, "prediction": text} for row_id, text in pairs))
