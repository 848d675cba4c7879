"""Reading predictions in any of their forms."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import make_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError, some
from qgbench.base.limits import question_too_long
from qgbench.base.stored import RUN
from qgbench.io.fields import Record, as_id, find_field, plain_name
from qgbench.io.files import StrPath
from qgbench.io.formats import read_records
from qgbench.io.streams import all_rows

PredictionsLike = StrPath | Iterable[str] | Iterable[Mapping[str, Any]] | Mapping[str, str]

_ID_FIELDS = ("id", "qid", "question_id")
_OTHER_FIELDS = ("generated_question", "generated_text", "hypothesis", "output")
_LIKE_A_PREDICTION = re.compile(r"pred|generat|hyp|output|response|\bgen\b", re.IGNORECASE)


class Predictions(NamedTuple):
    origin: str
    texts: list[str]
    ids: list[str] | None  # without them, the texts are in data set order
    field: str | None = None  # the one that the caller named, if it was used
    passed_over: Sequence[str] = ()  # the other fields, where "question" was taken by default
    data: str | None = None  # for a run: its data's name, and its test split's fingerprint
    fingerprint: str | None = None


# The part of a run's record that says which rows its predictions are for.
_Split = make_dataclass("_Split", [("fingerprint", str)])
_Data = make_dataclass(
    "_Data", [("name", str), ("splits", make_dataclass("_", [("test", _Split)]))]
)
_Run: Any = make_dataclass("_Run", [("data", _Data)])


class NoSuchField(QGBenchError):
    pass


def read_predictions(given: PredictionsLike, field: str | None = None) -> Predictions:
    if isinstance(given, str | os.PathLike) and Path(given).is_dir():
        return _from_folder(Path(given))
    if isinstance(given, str | os.PathLike):
        origin = "standard input" if str(given) == "-" else str(given)
        known = [*_ID_FIELDS, "prediction", "question", *_OTHER_FIELDS, *([field] if field else [])]
        records = all_rows(read_records(Path(given), known), origin)
        if len(records) == 1 and _maps_ids(records[0], field):
            return _from_mapping(origin, records[0].value)
    elif isinstance(given, Mapping):
        return _from_mapping("predictions", given)
    else:
        origin = "predictions"
        records = [Record(f"predictions[{index}]", item) for index, item in enumerate(given)]
    if not records:
        raise QGBenchError(f"{origin} is empty. Give a prediction for each row.")
    if isinstance(records[0].value, Mapping):
        return _from_objects(origin, records, field)
    return Predictions(origin, [checked_text(*record) for record in records], None)


def _from_folder(path: Path) -> Predictions:
    """A run's folder or an entry's stands for its predictions."""
    if not (files := sorted(path.glob("predictions.jsonl*"))):
        raise QGBenchError(
            f"{path} is a folder with no predictions.jsonl. Give a file, or a finished run."
        )
    found = read_predictions(files[0])
    if not (path / "run.json").exists():
        return found
    data = RUN.read(path / "run.json", _Run).data
    return found._replace(data=data.name, fingerprint=data.splits.test.fingerprint)


def checked_text(place: str, text: Any) -> str:
    if not isinstance(text, str):
        shown = "null" if text is None else f"{text!r:.40}"
        raise QGBenchError(f'{place}: the question is {shown}, not text. Give one string, or "".')
    if fault := question_too_long(text):
        raise QGBenchError(f"{place}: {fault}. Cut runaway output short.")
    # Half of a surrogate pair, as a cut-off emoji leaves, can't be written or printed.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _maps_ids(record: Record, field: str | None) -> bool:
    if not isinstance(record.value, Mapping) or field:
        return False
    names = (*_ID_FIELDS, "prediction", "question", *_OTHER_FIELDS)
    return not any(find_field(record, [name], "--field") for name in names)


def _from_mapping(origin: str, mapping: Mapping[Any, Any]) -> Predictions:
    texts = [checked_text(f"{origin}, id {key}", text) for key, text in mapping.items()]
    return Predictions(origin, texts, [as_id(key) or str(key) for key in mapping])


def _from_objects(origin: str, records: list[Record], field: str | None) -> Predictions:
    text_field = _text_field(records[0], field)
    objects = (record for record in records if isinstance(record.value, Mapping))
    id_field = next(filter(None, map(_id_field, objects)), None)
    texts, ids = [], []
    for place, value in records:
        for name in filter(None, (text_field, id_field)):
            if not isinstance(value, Mapping) or name not in value:
                raise QGBenchError(f"{place}: the field {name!r} is missing. Every row needs it.")
        texts.append(checked_text(place, value[text_field]))
        if id_field:
            if (row_id := as_id(value[id_field])) is None:
                raise QGBenchError(f"{place}: {value[id_field]!r:.40} isn't an id. Give its row's.")
            ids.append(row_id)
    guessed = not field and plain_name(text_field) == "question"
    others = [name for name in records[0].value if guessed and name not in (text_field, id_field)]
    return Predictions(origin, texts, ids or None, field, others)


def _id_field(record: Record) -> str | None:
    return next(filter(None, (find_field(record, [name], "a rename") for name in _ID_FIELDS)), None)


def _text_field(record: Record, field: str | None) -> str:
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
            f"{some(list(map(repr, record.value)), 10)}. Name the question's with --field NAME."
        )
    return found


def without_padding(texts: list[str], size: int = 0) -> list[str]:
    """Editors leave blank lines at the end of a file. At least `size` texts stay."""
    filled = next((at for at in range(len(texts), size, -1) if texts[at - 1].strip()), size)
    return texts[:filled]
