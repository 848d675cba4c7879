"""Reading predictions in any of their forms."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from qgbench.base.errors import QGBenchError, some
from qgbench.base.stored import ENTRY, RUN
from qgbench.io.fields import Record, find_field, plain_name
from qgbench.io.files import require_unchanged
from qgbench.scoring.given import Given, GivenRows, checked_text, read_given

_OTHER_FIELDS = ("generated_question", "generated_text", "hypothesis", "output")
_LIKE_A_PREDICTION = re.compile(r"pred|generat|hyp|output|response|\bgen\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Split:
    fingerprint: str


@dataclass(frozen=True)
class _Data:
    name: str
    splits: dict[str, _Split]


@dataclass(frozen=True)
class _Run:
    """The part of a run's record that bears on scoring it."""

    data: _Data
    initial_weights: str
    checksums: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Entry:
    overlap: str | None


@dataclass(frozen=True)
class Predictions:
    rows: GivenRows
    texts: list[str]
    ids: list[str] | None  # without them, the texts are in data set order
    field: str | None = None  # the one that holds them
    passed_over: Sequence[str] = ()  # the other fields, where "question" was taken by default
    # For a run: its data's name, its test split's fingerprint, and its initial weights.
    data: str | None = None
    fingerprint: str | None = None
    initial_weights: str | None = None
    overlap: str | None = None  # for an entry: how it may have seen the test split

    @property
    def origin(self) -> str:
        return self.rows.origin


class NoSuchField(QGBenchError):
    def __init__(self, message: str, rows: GivenRows) -> None:
        super().__init__(message)
        self.rows = rows


def read_predictions(given: Given | GivenRows, field: str | None = None) -> Predictions:
    if isinstance(given, str | os.PathLike) and Path(given).is_dir():
        return _from_folder(Path(given))
    known = ["prediction", "question", *_OTHER_FIELDS, *filter(None, [field])]
    rows = given if isinstance(given, GivenRows) else read_given(given, "predictions", known)
    if not rows.has_fields:
        return Predictions(rows, [checked_text(*record) for record in rows.records], rows.keys)
    name, ids = _text_field(rows, field), rows.ids()
    guessed = not field and plain_name(name) == "question"
    others = [other for other in rows.records[0].value if guessed and other not in (name, "id")]
    return Predictions(rows, [checked_text(*cell) for cell in rows.cells(name)], ids, name, others)


def _from_folder(path: Path) -> Predictions:
    """A run's folder or an entry's stands for its predictions."""
    if not (files := sorted(path.glob("predictions.jsonl*"))):
        raise QGBenchError(
            f"{path} is a folder with no predictions.jsonl. Give a file, or a finished run."
        )
    found = read_predictions(files[0])
    if (path / "entry.json").exists():
        return replace(found, overlap=ENTRY.read(path / "entry.json", _Entry).overlap)
    if not (path / "run.json").exists():
        return found
    run = RUN.read(path / "run.json", _Run)
    require_unchanged(files[0], run.checksums.get(files[0].name))
    test = run.data.splits.get("test", _Split(""))
    return replace(
        found, data=run.data.name, fingerprint=test.fingerprint, initial_weights=run.initial_weights
    )


def _text_field(rows: GivenRows, field: str | None) -> str:
    record: Record = rows.records[0]

    def find(*names: str) -> str | None:
        return find_field(record, names, "--field NAME")

    if field:
        found = find(field)
    else:
        # Beside "generated_question", "question" is the gold one. Beside the others it may not be.
        rivals: tuple[str, ...]
        rivals = _OTHER_FIELDS if find("generated_question") else (*_OTHER_FIELDS, "question")
        if find("question") and not find(*_OTHER_FIELDS):
            rivals = ("question", *filter(_LIKE_A_PREDICTION.search, map(str, record.value)))
        found = find("prediction") or find(*rivals)
    if not found:
        raise NoSuchField(
            f"{record.place}: there is no {field or 'prediction'!r} field, only "
            f"{some(list(map(repr, record.value)), 10)}. Name the question's with --field NAME.",
            rows,
        )
    return found
