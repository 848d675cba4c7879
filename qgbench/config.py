"""TOML and JSON tables as typed dataclasses, with every mistake in one error."""

import os
import reprlib
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from qgbench import limits
from qgbench.errors import QGBenchError, unknown_name
from qgbench.streams import decoded, open_bytes

T = TypeVar("T")


def read_toml(path: Path) -> dict[str, Any]:
    with open_bytes(path) as stream, decoded(stream, path) as file:
        text = file.read(limits.MAX_TOML + 1)
    if len(text) > limits.MAX_TOML:
        raise QGBenchError(
            f"{path} is over the limit of {limits.MAX_TOML:,} characters. Check that it is TOML."
        )
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise QGBenchError(f"{path}: malformed TOML: {error}. Mend it there.") from None
    except RecursionError:
        raise QGBenchError(f"{path}: its lists or tables nest too deeply. Mend it.") from None


def read_extending(path: Path, bases: Path) -> dict[str, Any]:
    """A file whose `extends` names one in `bases` lists only what differs, table by table."""
    values = read_toml(path)
    if (base := values.pop("extends", None)) is None:
        return values
    if not isinstance(base, str):
        raise QGBenchError(f"{path}: extends must be text, such as 'squad'.")
    if base not in (names := [path.stem for path in bases.glob("*.toml")]):
        raise QGBenchError(f"{path}: {unknown_name('base', base, names)}")
    merged = read_extending(bases / f"{base}.toml", bases)
    for key, value in values.items():
        tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if tables else value
    return merged


def build(kind: type[T], values: Mapping[str, Any], origin: str) -> T:
    problems: list[str] = []
    built: T = _convert(kind, values, "", problems)
    if problems:
        raise QGBenchError("\n  ".join([f"{origin}:", *problems]))
    return built


def _convert(kind: Any, value: Any, key: str, problems: list[str]) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (UnionType, Union):  # X | None
        return None if value is None else _convert(parts[0], value, key, problems)
    if is_dataclass(kind) and isinstance(value, Mapping):
        return _dataclass(kind, value, f"{key}." if key else "", problems)
    if is_typeddict(kind) and isinstance(value, dict):  # other keys pass as they are
        hints, prefix = get_type_hints(kind), f"{key}." if key else ""
        problems += [f"{prefix}{name} is missing." for name in hints if name not in value]
        for name in filter(value.__contains__, hints):
            _convert(hints[name], value[name], prefix + name, problems)
        return value
    if origin is dict and isinstance(value, Mapping):
        return {k: _convert(parts[1], v, f"{key}.{k}", problems) for k, v in value.items()}
    if origin in (list, tuple) and isinstance(value, list | tuple):
        return origin(_convert(parts[0], item, key, problems) for item in value)
    if kind is float:
        if type(value) in (int, float) and abs(value) < 1e300:  # so neither infinite nor NaN
            return float(value)
    elif kind is Any or type(value) is kind or (origin is Literal and value in parts):
        return value
    words = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}
    others = {Literal: f"one of {', '.join(map(str, parts))}", tuple: "a list", list: "a list"}
    wanted = words.get(kind) or others.get(origin, "a table")
    problems.append(f"{key} must be {wanted}: {reprlib.repr(value)}")
    return None


def _dataclass(kind: Any, values: Mapping[str, Any], prefix: str, problems: list[str]) -> Any:
    hints, before = get_type_hints(kind), len(problems)
    for name in values.keys() - hints.keys():
        problems.append(str(unknown_name("setting", prefix + name, (prefix + h for h in hints))))
    for field in fields(kind):
        if field.name not in values and field.default is field.default_factory is MISSING:
            problems.append(f"{prefix}{field.name} is missing.")
    converted = {
        name: _convert(hints[name], value, prefix + name, problems)
        for name, value in values.items()
        if name in hints
    }
    if len(problems) > before:
        return None
    try:
        return kind(**converted)
    except ValueError as error:
        problems.extend(f"{prefix}{line}" for line in str(error).splitlines())
        return None


def require(*rules: tuple[bool, str]) -> None:
    """For a dataclass's `__post_init__`: each rule is a condition and what to say if it fails."""
    if broken := [message for holds, message in rules if not holds]:
        raise ValueError("\n".join(broken))


def listed(value: Any) -> list[Any]:
    """An argument that takes one name or path, several, or None."""
    return [value] if isinstance(value, str | os.PathLike) else list(value or ())
