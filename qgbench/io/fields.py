"""One value from a file, with its place for error messages."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError


class Record(NamedTuple):
    place: str
    value: Any


class Line(Record):
    """A line of plain text."""


@lru_cache(maxsize=256)
def plain_name(name: str) -> str:
    """A field's name without its spelling: "Answer Start" and "answerStart" are "answerstart"."""
    return re.sub(r"[\W_]", "", name).casefold()


def find_field(record: Record, names: Sequence[str], option: str) -> str | None:
    """The record's one field that goes by any of `names`. `option` settles an ambiguity."""
    fields: Mapping[str, Any] = record.value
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
    """Spreadsheets and pandas turn the id "7" into 7 or 7.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (str(value).strip() or None) if type(value) in (str, int) else None
