"""Reading what qgbench stored. Each format has a version, which is looked at before all else."""

import json
from pathlib import Path
from typing import Any, TypeVar

from qgbench.config import build
from qgbench.errors import QGBenchError

T = TypeVar("T")


class NewerFormat(QGBenchError):
    pass


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise NewerFormat(
            f"{path} has format version {found}, and this qgbench reads up to {known}. "
            "Upgrade qgbench."
        )


def read_stored(path: Path, kind: type[T], version: int, remedy: str) -> T:
    """A JSON file as `kind`, which is a dataclass or a TypedDict."""
    damaged = f"{path} is missing or damaged, or isn't qgbench's. {remedy}"
    try:
        values: Any = json.loads(path.read_bytes())
        json.dumps(values, ensure_ascii=False).encode()  # we write no half of a surrogate pair
        check_version(path, values["format_version"], version)
    except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        raise QGBenchError(damaged) from None
    if not issubclass(kind, dict):
        del values["format_version"]
    return build(kind, values, f"{damaged} Its faults")
