"""A record of a table, with its place for error messages, and the names of its fields."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError


class Record(NamedTuple):
    """A row or a cell, and where it is, such as "data.csv, line 7"."""

    place: str
    value: Any


class Line(Record):
    """A line of plain text."""


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Reduce a field's name to its letters: "Answer Start" and "answerStart" are "answerstart"."""
    return re.sub(r"[\W_]", "", name).casefold()


def find_field(record: Record, names: Sequence[str], option: str) -> str | None:
    """Find the record's one field that goes by any of `names`, however it is spelt.

    Two such fields are an error, whose message offers `option` as the way to choose.
    """
    fields: Iterable[str] = record.value
    if len(names) == 1 and names[0] in fields:
        return names[0]
    wanted = {plain_name(name) for name in names}
    found = [field for field in fields if plain_name(field) in wanted]
    if len(found) > 1:
        raise QGBenchError(
            f"{record.place}: the fields {' and '.join(map(repr, found))} could each be the one "
            f"meant. Choose with {option}."
        )
    return found[0] if found else None


def as_id(value: Any) -> str | None:
    """Read a cell as an id, or as None. Spreadsheets and pandas turn the id "7" into 7 or 7.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (str, int):
        return None
    return str(value).strip() or None


def natural_order(name: str) -> str:
    """Make a key by which request-9 sorts before request-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
