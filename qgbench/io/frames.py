"""Tables that are already in memory: pandas, Hugging Face's datasets, and PyArrow."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from qgbench.io.fields import Record
from qgbench.io.files import StrPath


@runtime_checkable
class Frame(Protocol):
    """A DataFrame, a Dataset, a DatasetDict or an Arrow table."""

    @property
    def shape(self) -> Any: ...


def records_of(given: Iterable[Any] | Frame, origin: str) -> Iterator[Record]:
    items: Any = given
    if hasattr(given, "to_pylist"):
        items = items.to_pylist()
    elif hasattr(given, "iterrows"):  # an index with a name is a column, such as the ids
        named = set(items.index.names) - {None, *items.columns}
        table = items.reset_index(list(named)) if named else items
        items = table.astype(object).where(table.notna(), None).to_dict("records")
    return (Record(f"{origin}[{at}]", _plain(item)) for at, item in enumerate(items))


def _plain(value: Any) -> Any:
    """With lists and numbers for NumPy's arrays and scalars."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def with_splits(given: object, columns: Mapping[str, str] | None) -> Mapping[str, str] | None:
    """A DatasetDict keeps its own splits, unless `columns` names another column for them."""
    return {"split": "split", **(columns or {})} if isinstance(given, Mapping) else columns


@contextmanager
def as_file(given: StrPath | Frame) -> Iterator[StrPath]:
    """A table becomes a file while it is needed. A DatasetDict gains the column `split`."""
    if not isinstance(given, Frame):
        yield given
        return
    parts = given.items() if isinstance(given, Mapping) else [(None, given)]
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "table.jsonl")).open("w") as file:
            for name, part in parts:
                for _, row in records_of(part, "table"):
                    file.write(
                        json.dumps({**row, "split": name} if name else row, default=str) + "\n"
                    )
        yield path
