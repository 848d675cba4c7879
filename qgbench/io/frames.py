"""Tables that are already in memory: lists, pandas, Hugging Face's datasets, and PyArrow."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from qgbench.io.fields import Record, as_id
from qgbench.io.files import StrPath


@runtime_checkable
class Frame(Protocol):
    """A DataFrame, a Dataset, a DatasetDict or an Arrow table."""

    @property
    def shape(self) -> Any: ...


def records_of(given: Iterable[Any] | Frame, label: str) -> Iterator[Record]:
    """Give a record for each row. A DatasetDict's rows gain the column `split`."""
    if isinstance(given, Mapping) and isinstance(given, Frame):
        for split, part in given.items():
            for place, row in records_of(part, f"{label}[{split!r}]"):
                yield Record(place, {**row, "split": split})
        return
    for index, row in enumerate(_rows(given)):
        yield Record(f"{label}[{index}]", _plain(row))


@contextmanager
def as_file(given: StrPath | Frame) -> Iterator[StrPath]:
    """Write a frame to a temporary file, for code that takes checksums. A path passes through."""
    if not isinstance(given, Frame):
        yield given
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.jsonl")
        with path.open("w") as file:
            for _, row in records_of(given, "table"):
                file.write(json.dumps(row, default=str) + "\n")
        yield path


def _rows(table: Any) -> Any:
    if hasattr(table, "to_pylist"):  # PyArrow
        return table.to_pylist()
    if hasattr(table, "iterrows"):  # pandas
        # An index with a name is a column, such as the ids.
        named_levels = set(table.index.names) - {None, *table.columns}
        if named_levels:
            table = table.reset_index(list(named_levels))
        return table.astype(object).where(table.notna(), None).to_dict("records")
    return [table] if isinstance(table, Mapping) else table


def _plain(value: Any) -> Any:
    """Turn NumPy's arrays and scalars into lists and numbers, and keys into strings."""
    if isinstance(value, Mapping):
        return {_key(key): _plain(inner) for key, inner in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


def _key(key: Any) -> str:
    return key if isinstance(key, str) else as_id(_plain(key)) or str(key)
