"""The parts of a run's record that are read again, and which of them make it that run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict

from qgbench.stored import read_stored

FORMAT_VERSION = 1
RECORD = "run.json"
# These change how a run is computed, not what it computes.
_FREE_SETTINGS = ("decode_batch_size", "compile", "cuda_graphs")


class _Split(TypedDict):
    fingerprint: str


class _Splits(TypedDict):
    test: _Split


class _Data(TypedDict):
    name: str
    key: str
    tagger: str
    entities: Literal["names", "all"]
    versions: dict[str, str]
    splits: _Splits


class _Vectors(TypedDict):
    origin: str


class _Hardware(TypedDict):
    kind: str
    device: str
    processes: int


class _Trained(TypedDict):
    examples: int


class _Clock(TypedDict):
    training: float


class Record(TypedDict):
    baseline: str
    model: str
    preset: str
    seed: int
    overrides: dict[str, Any]
    settings: dict[str, Any]
    data: _Data
    initial_weights: str
    vectors: _Vectors | None
    hardware: _Hardware
    finished: bool


class FinishedRecord(Record):
    trained: _Trained
    seconds: _Clock
    processor_seconds: _Clock


def read_record(folder: Path, kind: type[Record] = Record) -> Record:
    return read_stored(folder / RECORD, kind, FORMAT_VERSION, "Restore it, or use another folder.")


def differences(
    stored: Mapping[str, Any], wanted: Mapping[str, Any], defaults: Mapping[str, Any]
) -> list[str]:
    """A setting that is newer than the stored run had its default there."""

    def identity(record: Mapping[str, Any]) -> dict[str, Any]:
        settings = {**defaults, **record["settings"]}
        facts = {name: record[name] for name in ("baseline", "preset", "seed")}
        facts |= {key: value for key, value in settings.items() if key not in _FREE_SETTINGS}
        facts["data"] = "{name} (prepared as {key})".format(**record["data"])
        return dict(json.loads(json.dumps(facts)))

    old, new = identity(stored), identity(wanted)
    return [f"{k} is {old.get(k)}, not {v}" for k, v in new.items() if old.get(k) != v]
