"""A run's record, `run.json`: what it was asked to do, what it started from, and how it ended."""

import json
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from qgbench.base.errors import QGBenchError
from qgbench.io.files import require_unchanged
from qgbench.store.format import Format, Table

RECORD = "run.json"
TABLES = "vocabulary.json"
PREDICTIONS = "predictions.jsonl"
_SHA256_DIGITS = 64

UNTRAINED_MODELS = ("prompted", "server")
# These change how a run is computed, not what it computes.
FREE_SETTINGS = (
    "decode_batch_size",
    "compile",
    "cuda_graphs",
    "precision",
    "concurrency",
    "retries",
    "timeout",
)


@dataclass(frozen=True)
class SourceUsed:
    file: str
    sha256: str
    official: bool | None


@dataclass(frozen=True)
class SplitUsed:
    rows: int
    fingerprint: str
    standard: bool | None


@dataclass(frozen=True)
class DataUsed:
    name: str
    key: str
    sources: dict[str, list[SourceUsed]]
    tagger: str
    versions: dict[str, str]
    entities: Literal["names", "all"]
    splits: dict[str, SplitUsed]


@dataclass(frozen=True)
class Plan:
    """What a run was asked to do."""

    baseline: str
    model: str
    preset: str
    seed: int
    overrides: dict[str, Any]
    settings: dict[str, Any]
    data: DataUsed
    _: KW_ONLY
    description: str
    file: str  # the name of the user's own TOML file, if the baseline is one
    code: str | None  # a digest of the source of the user's own model, where it is known

    @property
    def trains(self) -> bool:
        return self.model not in UNTRAINED_MODELS

    @property
    def deciding_settings(self) -> dict[str, Any]:
        """The settings that can change its questions."""
        return {key: value for key, value in self.settings.items() if key not in FREE_SETTINGS}


@dataclass(frozen=True)
class VectorsUsed:
    origin: str
    words_found: int
    words: int


@dataclass(frozen=True)
class Origin:
    """What a model started from."""

    initial_weights: str
    checkpoint: dict[str, Any] | None  # its version, and the weights missing or left over
    vectors: VectorsUsed | None

    @property
    def weights_version(self) -> str | None:
        """A hub commit, or the SHA-256 of local weights."""
        version = (self.checkpoint or {}).get("version")
        return version if isinstance(version, str) else None

    @property
    def weights_digest(self) -> str | None:
        """The SHA-256 of local weights. A hub commit is shorter, and may change only a README."""
        version = self.weights_version
        return version if version and len(version) == _SHA256_DIGITS else None


@dataclass(frozen=True)
class Machine:
    kind: str
    device: str
    threads: int
    processes: int
    precision: str

    def after(self, earlier: "Machine") -> "Machine":
        """Describe a run that goes on here, so that its record names all that worked on it."""
        last_device = earlier.device.rpartition(", then ")[2]
        if (last_device, earlier.precision) == (self.device, self.precision):
            return replace(self, device=earlier.device)
        return replace(self, device=f"{earlier.device} in {earlier.precision}, then {self.device}")


@dataclass(frozen=True)
class RunRecord(Origin, Plan):
    """A run that has begun."""

    parameters: int
    unproducible: dict[str, dict[str, float]]
    hardware: Machine
    versions: dict[str, str]
    finished: bool
    checksums: dict[str, str] = field(kw_only=True)  # by file name


@dataclass(frozen=True)
class Clock:
    training: float
    decoding: float


@dataclass(frozen=True)
class Trained:
    step: int
    examples: int


@dataclass(frozen=True)
class FinishedRun(RunRecord):
    """A run with its predictions."""

    seconds: Clock
    processor_seconds: Clock
    trained: Trained
    selected: dict[str, int | float]
    trained_on: str | None  # for a test on other data, which `data` then describes
    split: str  # the one among `data.splits` that it was tested on
    limit: int | None  # for a trial on a part of that split, how many rows were drawn
    dropped_placeholders: int
    cut_passages: int | None  # rows too long for the model, where they were counted
    unanswered: int | None  # rows whose prediction is empty, likewise

    @property
    def spans_only(self) -> bool:
        """Whether it left out the rows whose answer isn't a span, as it did in training."""
        return self.trains and not self.trained_on

    @property
    def system(self) -> str:
        """All that makes it this system. Seeds of one system, and only they, have the same."""
        training_data = self.trained_on or self.data.name
        facts = [self.baseline, self.model, self.deciding_settings, self.code, training_data]
        return json.dumps([*facts, self.initial_weights, self.weights_digest], sort_keys=True)


def _write_out_what_was_implied(table: Table) -> Table:
    """Version 1 left out each field and setting that was newer than the qgbench that wrote it."""
    settings = dict(table["settings"])
    implied: Table = {}
    if table["model"] not in UNTRAINED_MODELS:
        implied |= {"temperature": 0.0, "top_p": 1.0, "patience": 0, "cuda_graphs": True}
    if table["model"] == "seq2seq":
        implied |= {"attend": "before", "entity_unit": "mention"}
        implied["read_context"] = settings["retrieval"]
    if table["model"] == "unilm":
        implied["mark_answer"] = False
    if table["model"] == "server":
        implied["send_seed"] = True
    fields: Table = {"description": "", "file": "", "code": None, "checksums": {}}
    if table["finished"]:
        fields |= {"trained_on": None, "split": "test", "cut_passages": None, "unanswered": None}
    return fields | table | {"settings": implied | settings}


def _use_every_row(table: Table) -> Table:
    """Up to version 2, a run was trained and tested on whole splits."""
    share = {} if table["model"] in UNTRAINED_MODELS else {"train_share": 1.0}
    return table | {"settings": share | table["settings"], "limit": None}


def _show_the_answer(table: Table) -> Table:
    """Up to version 3, an encoder-decoder always read the answer in its place."""
    implied = {"mask_answer": False} if table["model"] == "encoder-decoder" else {}
    return table | {"settings": implied | table["settings"]}


def _change_no_row(table: Table) -> Table:
    """Up to version 4, each family had only its own paper's changes and features."""
    if table["model"] not in ("pointer", "seq2seq", "unilm", "encoder-decoder"):
        return table
    implied: Table = {"placeholders": False, "entity_unit": "word", "word_transformation": False}
    implied |= {"changes": [], "mask_answer": False, "features": []}
    if table["model"] == "pointer":
        implied |= {"answer_position": True, "features": ["pos", "ner"]}
    return table | {"settings": implied | table["settings"]}


# A new setting of a bundled model needs a migration, which writes the value that older runs had.
RUN = Format(
    "Restore it, or use another folder.",
    [_write_out_what_was_implied, _use_every_row, _show_the_answer, _change_no_row],
)


def read_finished(folder: Path) -> FinishedRun:
    """Open a finished run's record, and check those of its files that are there."""
    path = folder / RECORD
    if not path.is_file():
        raise QGBenchError(f"{folder} isn't a run's folder: it has no {RECORD}.")
    if not RUN.read(path, RunRecord).finished:
        raise QGBenchError(f"The run in {folder} isn't finished. Run its command again.")
    record = RUN.read(path, FinishedRun)
    if record.split not in record.data.splits:
        raise RUN.damaged(path)
    for name in (TABLES, PREDICTIONS):
        if (folder / name).exists():
            require_unchanged(folder / name, record.checksums.get(name))
    return record
