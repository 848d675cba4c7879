"""Tables from TOML, JSON or a caller as typed dataclasses, with every mistake in one error."""

import json
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from annotated_types import Ge, Gt, Lt

from qgbench.base.errors import QGBenchError, unknown_name

T = TypeVar("T")

Positive = Annotated[int, Gt(0)]
Natural = Annotated[int, Ge(0)]
Share = Annotated[float, Ge(0), Lt(1)]


class Invalid(QGBenchError):
    """A table doesn't fit its dataclass. `problems` has a sentence for each mistake."""

    def __init__(self, origin: str, problems: Sequence[str]) -> None:
        super().__init__("\n  ".join([f"{origin}:", *problems]))
        self.problems = problems


def build(kind: type[T], values: Mapping[str, Any], origin: str, known_only: bool = True) -> T:
    """Make the dataclass `kind` of a table. With `known_only`, a key that it lacks is a mistake."""
    from pydantic import ValidationError

    # By way of JSON, where strict types still take a list for a tuple and a table for a dataclass.
    text = json.dumps([values], default=lambda value: {"of type": type(value).__name__})
    try:
        built: T = _adapter(list[kind], known_only).validate_json(text)[0]  # type: ignore[valid-type]
    except ValidationError as error:
        problems = [line for fault in error.errors() for line in _worded(kind, fault)]
        raise Invalid(origin, problems) from None
    return built


def as_table(record: Any) -> dict[str, Any]:
    """Turn a dataclass into the table that `build` takes."""
    adapter = _adapter(list[type(record)], True)  # type: ignore[misc]
    return dict(adapter.dump_python([record], by_alias=True)[0])


@cache
def _adapter(kind: Any, known_only: bool) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    config = ConfigDict(
        strict=True,
        allow_inf_nan=False,
        extra="forbid" if known_only else "ignore",
        alias_generator=lambda name: name.rstrip("_"),  # for keys that are Python's keywords
    )
    return TypeAdapter(kind, config=config)  # of a list, since a lone dataclass takes no config


def _worded(kind: Any, fault: Any) -> Iterator[str]:
    """Word one of pydantic's faults for a user."""
    place = [str(part) for part in fault["loc"][1:]]
    key = ".".join(place)
    if fault["type"] == "missing":
        yield f"{key} is missing."
    elif fault["type"] == "value_error":
        for line in str(fault["ctx"]["error"]).splitlines():
            yield ".".join([*place, line])
    elif fault["type"] == "unexpected_keyword_argument":
        table = place[:-1]
        known = (".".join([*table, name]) for name in get_type_hints(_kind_at(kind, table)))
        yield str(unknown_name("setting", key, known))
    else:
        wanted = fault["msg"].partition("should ")[2] or f"be well formed ({fault['msg']})"
        yield f"{key or 'it'} must {wanted}: {reprlib.repr(fault['input'])}"


def _kind_at(kind: Any, place: Sequence[str]) -> Any:
    """Follow keys down through dataclasses, and through the dicts and lists that hold them."""
    for key in place:
        if is_dataclass(kind):
            kind = get_type_hints(kind)[key]
        else:
            kind = next(inner for inner in get_args(kind) if is_dataclass(inner))
    return kind


def require(*rules: tuple[bool, str]) -> None:
    """Check a dataclass's rules, each a condition and what to say if it fails."""
    if broken := [message for holds, message in rules if not holds]:
        raise ValueError("\n".join(broken))
