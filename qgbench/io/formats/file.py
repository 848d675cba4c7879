"""An open file, as a format sees it."""

import json
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from qgbench.io.fields import plain_name
from qgbench.io.streams import decoded, peek, suffix_of

_START_BYTES = 1 << 16


@dataclass(frozen=True)
class File:
    path: Path
    stream: IO[bytes]  # at its start, and already unpacked if it was gzipped
    known_names: frozenset[str]  # the plain names by which a header is told
    prose: bool
    headerless: bool

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    @cached_property
    def first_bytes(self) -> bytes:
        return peek(self.stream, _START_BYTES)

    @cached_property
    def start(self) -> str:
        """The beginning of the text, to tell the format by."""
        return self.first_bytes.decode(json.detect_encoding(self.first_bytes), errors="replace")

    def text(self) -> AbstractContextManager[IO[str]]:
        """Open the file as text, from its start."""
        return decoded(self.stream, self.path)

    def count_known(self, cells: Iterable[str]) -> int:
        """Count the known column names among a row's cells."""
        return len({plain_name(cell) for cell in cells} & self.known_names)
