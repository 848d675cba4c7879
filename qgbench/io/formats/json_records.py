"""JSON Lines, an array, an object that wraps an array, or an object of columns."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.io.fields import Record, plain_name
from qgbench.io.formats.file import File
from qgbench.io.json_cursor import JsonCursor
from qgbench.io.streams import open_text, too_many_rows

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*[{"])')
_WRAPPERS = ("data", "rows", "records", "items", "results", "predictions")
_RECORDS = re.compile(r"\[\s*\{")
# MS MARCO v2.1 and pandas write {"field": {"0": value, "1": value, …}, …}.
_COLUMN = re.compile(r'\{\s*"\d+"\s*:')
_MOST_COLUMNS = 64  # each is read through a file handle of its own


def fits(file: File) -> bool:
    """A question may start like JSON, as `["Dawn"] is what?` does, so its first line is tried."""
    if file.suffix in _SUFFIXES:
        return True
    start = file.start[:1024]
    if not _JSON_START.match(start):
        return False
    try:
        json.loads(start.lstrip().splitlines()[0])
    except json.JSONDecodeError as error:
        is_only_cut_off = error.pos >= len(error.doc) - 32 or "Unterminated" in error.msg
        return is_only_cut_off and error.msg != "Extra data"
    return True


def records(file: File) -> Iterator[Record]:
    with file.text() as text:
        cursor = JsonCursor(text, file.path)
        if cursor.peek() == "{":
            yield from _first_object(cursor, file)
        elif cursor.peek() == "[":
            yield from _array(cursor)
        while cursor.peek():
            yield Record(cursor.place(), cursor.value())


def _array(cursor: JsonCursor) -> Iterator[Record]:
    for number, _ in enumerate(cursor.items(), 1):
        yield Record(f"{cursor.place()}, item {number}", cursor.value())


def _first_object(cursor: JsonCursor, file: File) -> Iterator[Record]:
    """Read an object a member at a time, since it may be the whole file."""
    place = cursor.place()
    wraps_records = False
    members: dict[str, Any] = {}
    column_offsets: dict[str, int] = {}
    for key in cursor.members():
        ahead = cursor.peek(64)
        if key in _WRAPPERS and _RECORDS.match(ahead):
            wraps_records = True
            yield from _array(cursor)
        elif _COLUMN.match(ahead):
            column_offsets[key] = cursor.offset
            for _ in cursor.members():
                cursor.value()
        elif key in members:
            raise QGBenchError(f"{cursor.place()}: the key {key!r} is repeated. Keep only one.")
        elif len(members) == limits.MAX_ROWS:
            raise too_many_rows(file.path)
        else:
            members[key] = cursor.value()
    known = {key: at for key, at in column_offsets.items() if plain_name(key) in file.known_names}
    if known:
        is_narrow = len(column_offsets) <= _MOST_COLUMNS
        yield from _zip_columns(file.path, column_offsets if is_narrow else known)
    elif not wraps_records:
        yield Record(place, members | dict.fromkeys(column_offsets))


def _zip_columns(path: Path, offsets: dict[str, int]) -> Iterator[Record]:
    """Move a cursor down each column in step, so that no column is ever held whole."""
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
