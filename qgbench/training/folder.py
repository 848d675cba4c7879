"""A run's folder: its files, its record, and the rule that it holds one run only."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qgbench.errors import QGBenchError, some
from qgbench.files import write_json, write_text

FORMAT_VERSION = 1
# These change how a run is computed, not what it computes.
_FREE_SETTINGS = ("decode_batch_size", "compile")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.tables = path / "vocabulary.json"
        self.best = path / "model.safetensors"
        self.resume = path / "resume.safetensors"
        self.log = path / "log.jsonl"
        self.curve = path / "learning-curve.png"
        self.dev_predictions = path / "dev-predictions.jsonl"
        self.predictions = path / "predictions.jsonl"
        self.scores = path / "scores.json"

    def read_record(self) -> dict[str, Any]:
        try:
            record: dict[str, Any] = json.loads(self.record.read_bytes())
            newer = record["format_version"] > FORMAT_VERSION
            _identity(record)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise QGBenchError(
                f"{self.record} is damaged, or isn't qgbench's. Choose another --out."
            ) from None
        if newer:
            raise QGBenchError(f"{self.path} was written by a newer qgbench. Upgrade qgbench.")
        return record

    def read_finished(self) -> dict[str, Any]:
        if not self.record.is_file():
            raise QGBenchError(f"{self.path} isn't a run's folder: it has no {self.record.name}.")
        if not (record := self.read_record()).get("finished"):
            raise QGBenchError(f"The run in {self.path} isn't finished. Run its command again.")
        return record

    def write_record(self, record: Mapping[str, Any]) -> None:
        write_json(self.record, {"format_version": FORMAT_VERSION, **record})

    def check(self, wanted: Mapping[str, Any]) -> dict[str, Any] | None:
        """The record of the same run, if it was begun here. Refuses anything else in the folder."""
        if not self.record.exists():
            if self.path.is_file() or any(self.path.glob("[!.]*")):
                raise QGBenchError(f"{self.path} holds other files. Give --out a new folder.")
            return None
        record = self.read_record()
        old, new = _identity(record), _identity(wanted)
        if changes := [f"{k} is {old.get(k)}, not {v}" for k, v in new.items() if old.get(k) != v]:
            raise QGBenchError(
                f"{self.path} holds a run with other settings: its {some(changes)}. "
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
            for leftover in self.path.glob(".*.tmp"):
                leftover.unlink()
            yield
        finally:
            lock.release()


def _identity(record: Mapping[str, Any]) -> dict[str, Any]:
    settings = {k: v for k, v in record["settings"].items() if k not in _FREE_SETTINGS}
    identity = {name: record[name] for name in ("baseline", "preset", "seed")} | settings
    identity |= {f"data {name}": record["data"][name] for name in ("name", "key")}
    return dict(json.loads(json.dumps(identity)))


def write_json_lines(path: Path, values: Iterable[Any]) -> None:
    write_text(path, "".join(json.dumps(value) + "\n" for value in values))


def write_predictions(path: Path, ids: Iterable[str], questions: Iterable[str]) -> None:
    pairs = zip(ids, questions, strict=True)
    write_json_lines(path, ({"id": row_id, "prediction": text} for row_id, text in pairs))
