"""Records from JSON Lines, an array, an object that wraps an array, or an object of columns."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.io.fields import Record, plain_name
from qgbench.io.json_cursor import JsonCursor
from qgbench.io.streams import open_text, too_many_rows

_WRAPPERS = ("data", "rows", "records", "items", "results", "predictions")
# MS MARCO v2.1 and pandas write {"field": {"0": value, "1": value, …}, …}.
_COLUMN = re.compile(r'\{\s*"\d+"\s*:')
_RECORDS = re.compile(r"\[\s*\{")


def json_records(text: IO[str], path: Path, fields: Collection[str]) -> Iterator[Record]:
    cursor = JsonCursor(text, path)
    if cursor.peek() == "{":
        yield from _first_object(cursor, path, fields)
    elif cursor.peek() == "[":
        yield from _array(cursor)
    while cursor.peek():
        yield Record(cursor.place(), cursor.value())


def _array(cursor: JsonCursor) -> Iterator[Record]:
    for number, _ in enumerate(cursor.items(), 1):
        yield Record(f"{cursor.place()}, item {number}", cursor.value())


def _first_object(cursor: JsonCursor, path: Path, fields: Collection[str]) -> Iterator[Record]:
    """This object may be the whole file, so it is read a member at a time."""
    place, wraps = cursor.place(), False
    members: dict[str, Any] = {}
    columns: dict[str, int] = {}
    for key in cursor.members():
        ahead = cursor.peek(64)
        if key in _WRAPPERS and _RECORDS.match(ahead):
            wraps = True
            yield from _array(cursor)
        elif _COLUMN.match(ahead):
            columns[key] = cursor.offset
            for _ in cursor.members():
                cursor.value()
        elif key in members:
            raise QGBenchError(f"{cursor.place()}: the key {key!r} is repeated. Keep only one.")
        elif len(members) == limits.MAX_ROWS:
            raise too_many_rows(path)
        else:
            members[key] = cursor.value()
    if wanted := {key: offset for key, offset in columns.items() if plain_name(key) in fields}:
        yield from _zip_columns(path, wanted)
    elif not wraps:
        yield Record(place, members | dict.fromkeys(columns))


def _zip_columns(path: Path, offsets: dict[str, int]) -> Iterator[Record]:
    """One cursor per column, moving in step, so that no column is ever held whole."""
    if not path.is_file():
        raise QGBenchError(f"{path}: JSON in columns can't come through a pipe. Give the file.")
    with ExitStack() as stack:
        cursors = {}
        for name, offset in offsets.items():
            cursors[name] = JsonCursor(stack.enter_context(open_text(path)), path)
            cursors[name].skip_to(offset)
        walks = [cursor.members() for cursor in cursors.values()]
        while (keys := {next(walk, None) for walk in walks}) != {None}:
            if len(keys) > 1:
                raise QGBenchError(
                    f"{path}: its columns don't list the same rows in the same order, at "
                    f"{sorted(map(str, keys))}. Save it as JSON Lines, or fetch it again."
                )
            values = {name: cursor.value() for name, cursor in cursors.items()}
            yield Record(f"{path}, row {keys.pop()}", values)
