"""A stored format, whose files are brought up to its newest version as they are opened."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import as_table, build
from qgbench.io.files import write_json

Record = TypeVar("Record")
Table = dict[str, Any]
Migration = Callable[[Table], Table]

VERSION_KEY = "format_version"


class NewerFormat(QGBenchError):
    """A later qgbench wrote the file. It isn't damaged, and must not be written over."""


@dataclass(frozen=True)
class Format:
    """The first migration turns version 1 into 2, the second 2 into 3, and so on.

    So a new version is one more function at the end of `migrations`. A migration may index its
    table freely: a key that is missing, or of the wrong type, is reported as damage to the file.
    """

    remedy: str  # what to do about a damaged file
    migrations: Sequence[Migration] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def read(self, path: Path, kind: type[Record]) -> Record:
        """Open a JSON file of any version as the dataclass `kind`."""
        try:
            stored = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError, RecursionError):
            raise self.damaged(path) from None
        return self.record(path, stored, kind)

    def record(self, path: Path, stored: Any, kind: type[Record]) -> Record:
        """Turn a table of any version, which was found in `path`, into the dataclass `kind`."""
        table = self.upgrade(path, stored)
        return build(kind, table, f"{self.damaged(path)} Its faults", known_only=False)

    def upgrade(self, path: Path, stored: Any) -> Table:
        """Bring a table of any version, which was found in `path`, up to the newest."""
        version = self._version_of(path, stored)
        table = dict(stored)
        try:
            for migrate in self.migrations[version - 1 :]:
                table = migrate(table)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self.damaged(path) from None
        return table | {VERSION_KEY: self.version}

    def table(self, record: Any) -> Table:
        """Turn a dataclass into a table of the newest version."""
        return {VERSION_KEY: self.version, **as_table(record)}

    def write(self, path: Path, record: Any) -> None:
        """Write a dataclass as a JSON file of the newest version."""
        write_json(path, self.table(record))

    def header(self, values: Mapping[str, str]) -> dict[str, str]:
        """Add the newest version to a safetensors header, which holds only strings."""
        return {VERSION_KEY: str(self.version), **values}

    def damaged(self, path: Path) -> QGBenchError:
        return QGBenchError(f"{path} is missing or damaged, or isn't qgbench's. {self.remedy}")

    def _version_of(self, path: Path, stored: Any) -> int:
        try:
            version = int(str(stored[VERSION_KEY]))
        except (KeyError, TypeError, ValueError):
            raise self.damaged(path) from None
        if version < 1:
            raise self.damaged(path)
        if version > self.version:
            raise NewerFormat(
                f"{path} has format version {version}, and this qgbench reads up to "
                f"{self.version}. Upgrade qgbench."
            )
        return version
