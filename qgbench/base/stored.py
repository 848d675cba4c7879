"""What qgbench stores. Each format has a version, which is looked at before all else."""

import json
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import as_table, build

T = TypeVar("T")


class NewerFormat(QGBenchError):
    pass


class Format(NamedTuple):
    version: int
    remedy: str  # for a file that is damaged

    def check(self, path: Path, found: int) -> None:
        if found > self.version:
            raise NewerFormat(
                f"{path} has format version {found}, and this qgbench reads up to {self.version}. "
                "Upgrade qgbench."
            )

    def read(self, path: Path, kind: type[T]) -> T:
        damaged = f"{path} is missing or damaged, or isn't qgbench's. {self.remedy}"
        try:
            values = json.loads(path.read_bytes())
            self.check(path, values["format_version"])
        except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
            raise QGBenchError(damaged) from None
        return build(kind, values, f"{damaged} Its faults", known_only=False)

    def table(self, record: Any) -> dict[str, Any]:
        return {"format_version": self.version, **as_table(record)}


# Raise a version whenever an older qgbench would misread the file, and go on reading the old form.
ENTRY = Format(1, "Restore it.")
RESAMPLED = Format(1, "Restore it, or add the entry again.")
