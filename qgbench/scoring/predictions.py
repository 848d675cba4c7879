"""Reading predictions in any of their forms."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, some
from qgbench.base.stored import ENTRY
from qgbench.io.fields import Record, as_id, find_field, plain_name
from qgbench.io.files import require_unchanged
from qgbench.scoring.given import Given, GivenRows, checked_text, read_given
from qgbench.store.run import RUN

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
    baseline: str = ""
    preset: str = ""
    overrides: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Entry:
    overlap: str | None
    fingerprint: str
    data: str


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
    plan: Any = None  # for a run: all that its seeds have in common
    further: Mapping[str, list[str]] | None = None  # by id: the questions after the first
    unranked: "Predictions | None" = None  # with each of those as a row of its own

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
    found = Predictions(rows, [checked_text(*cell) for cell in rows.cells(name)], ids, name, others)
    return _by_rank(found, ids, rank) if ids and (rank := rows.field("rank")) else found


def _by_rank(flat: Predictions, ids: Sequence[str], field: str) -> Predictions:
    """An answer's questions have one id, to which `generate` adds #2, #3 and so on."""
    ranked: dict[str, dict[int, int]] = {}
    for at, (key, (_, value)) in enumerate(zip(ids, flat.rows.records, strict=True)):
        rank = as_id(value.get(field)) or ""
        own = ranked.setdefault(key.removesuffix(f"#{rank}"), {})
        if not re.fullmatch(r"\d{1,9}", rank) or own.setdefault(int(rank), at) != at:
            return flat  # it is some other kind of rank, or an id really is repeated
    if list(ranked) == ids:
        return flat
    places = {key: [own[rank] for rank in sorted(own)] for key, own in ranked.items()}
    firsts = [flat.rows.records[first] for first, *_ in places.values()]
    return replace(
        flat,
        rows=replace(flat.rows, records=firsts, renamed=list(places)),
        texts=[flat.texts[first] for first, *_ in places.values()],
        ids=list(places),
        further={key: [flat.texts[at] for at in rest] for key, (_, *rest) in places.items()},
        unranked=flat,
    )


def _from_folder(path: Path) -> Predictions:
    """A run's folder or an entry's stands for its predictions."""
    if not (files := sorted(path.glob("predictions.jsonl*"))):
        raise QGBenchError(
            f"{path} is a folder with no predictions.jsonl. Give a file, or a finished run."
        )
    found = read_predictions(files[0])
    if (path / "entry.json").exists():
        entry = ENTRY.read(path / "entry.json", _Entry)
        return replace(found, overlap=entry.overlap, data=entry.data, fingerprint=entry.fingerprint)
    if not (path / "run.json").exists():
        return found
    run = RUN.read(path / "run.json", _Run)
    require_unchanged(files[0], run.checksums.get(files[0].name))
    test = run.data.splits.get("test", _Split(""))
    found = replace(found, data=run.data.name, fingerprint=test.fingerprint)
    plan = run.baseline, run.preset, run.overrides, run.initial_weights
    return replace(found, initial_weights=run.initial_weights, plan=plan)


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
