"""A user's file as bytes, text or lines: plain, gzipped or piped, and within the limits."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, islice, takewhile
from pathlib import Path
from typing import IO, Any, AnyStr, TypeVar, cast

from qgbench.base import limits
from qgbench.base.errors import QGBenchError

T = TypeVar("T")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a plain or gzipped file, told apart by content. `-` is standard input."""
    with ExitStack() as stack:
        stream: IO[bytes]
        try:
            stream = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise QGBenchError(f"{path}: {error.strerror}. Check the path.") from None
        if not stream.seekable() or str(path) == "-":
            stream = _copy_of(stream, path)
        if peek(stream, 2) == b"\x1f\x8b":
            stream = io.BufferedReader(_Unpacked(stream, path), 1 << 16)
        try:
            yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise QGBenchError(
                f"{path}: the gzip data is cut short or damaged. Fetch or write the file again."
            ) from None


def _copy_of(pipe: IO[bytes], path: Path) -> IO[bytes]:
    """Readers go back to the start, which a pipe can't."""
    if len(data := pipe.read(limits.MAX_PIPED_BYTES + 1)) > limits.MAX_PIPED_BYTES:
        raise QGBenchError(
            f"{path}: the input is over the limit of {limits.MAX_PIPED_BYTES:,} bytes for a pipe. "
            "Save it, and give the file."
        )
    return io.BytesIO(data)


class _Unpacked(io.RawIOBase):
    """gzip and the openers built on it, such as xopen, would unpack 4 MB to 4 GB unchecked."""

    def __init__(self, packed: IO[bytes], path: Path) -> None:
        self._packed, self._path, self._gzip = packed, path, gzip.GzipFile(fileobj=packed, mode="r")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self.read(1 << 20):  # within the limit
            pass
        return self._gzip.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        size = self._gzip.readinto(buffer)
        check_unpacked(self._path, self._gzip.tell(), self._packed.tell())
        return size


def check_unpacked(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > max(limits.MAX_UNPACKED_BYTES, limits.MAX_UNPACKED_RATIO * packed):
        raise QGBenchError(
            f"{path} unpacks to over the limit of {limits.MAX_UNPACKED_RATIO} times its size. If "
            "that is right, give the data uncompressed."
        )


def suffix_of(path: Path) -> str:
    """Give a file's suffix in lower case, looking past ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def peek(stream: IO[bytes], size: int) -> bytes:
    head = stream.read(size)
    stream.seek(0)
    return head


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_bytes(path) as stream, decoded(stream, path) as text:
        yield text


@contextmanager
def decoded(stream: IO[bytes], path: Path) -> Iterator[IO[str]]:
    """The stream as text: UTF-8, or what its byte-order mark says."""
    with io.TextIOWrapper(stream, json.detect_encoding(peek(stream, 4)), newline="") as text:
        try:
            yield text
        except UnicodeDecodeError:
            text.seek(0)
            text.reconfigure(errors="replace")
            line = 1 + sum(1 for _ in takewhile(lambda x: "\ufffd" not in x, lines(text, path)))
            raise QGBenchError(
                f"{path}, line {line}: this isn't UTF-8 text. Save the file as UTF-8."
            ) from None


def lines(stream: IO[AnyStr], path: Path) -> Iterator[AnyStr]:
    for number in count(1):
        if not (line := stream.readline(limits.MAX_LINE + 1)):
            return
        if len(line) > limits.MAX_LINE:
            raise QGBenchError(
                f"{path}, line {number}: the line is over the limit of {limits.MAX_LINE:,} "
                "characters. Check that this is the right file, with its line breaks."
            )
        yield line


def all_rows(rows: Iterable[T], origin: object) -> list[T]:
    held = list(islice(rows, limits.MAX_ROWS + 1))
    if len(held) > limits.MAX_ROWS:
        raise too_many_rows(origin)
    return held


def too_many_rows(origin: object) -> QGBenchError:
    return QGBenchError(
        f"{origin} is over the limit of {limits.MAX_ROWS:,} rows. Check that this is the right "
        "file, or split it."
    )


def text_lines(text: IO[str], path: Path) -> Iterator[str]:
    """Without their endings. A carriage return ends a line only in a file with no line feeds."""
    start = text.read(1 << 16)
    text.seek(0)
    if "\n" in start or "\r" not in start:
        cast(io.TextIOWrapper, text).reconfigure(newline="\n")
    for line in lines(text, path):
        # Or between two questions, where files with both kinds of ending were joined.
        for part in (
            re.split(r"(?<=\?)\r(?=[^\r\n])", line.rstrip("\r\n")) if "\r" in line[:-2] else [line]
        ):
            yield part.rstrip("\r\n").replace("\r", " ")


def read_lines(path: Path) -> list[str]:
    with open_text(path) as text:
        return all_rows(text_lines(text, path), path)
