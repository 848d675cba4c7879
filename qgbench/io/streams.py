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

# It ends a line too, where files with both kinds of ending were joined.
_RETURN_AFTER_QUESTION = re.compile(r"(?<=\?)\r(?=[^\r\n])")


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
    """Hold a pipe's bytes in memory, since readers go back to the start."""
    data = pipe.read(limits.MAX_PIPED_BYTES + 1)
    if len(data) > limits.MAX_PIPED_BYTES:
        raise QGBenchError(
            f"{path}: the input is over the limit of {limits.MAX_PIPED_BYTES:,} bytes for a pipe. "
            "Save it, and give the file."
        )
    return io.BytesIO(data)


class _Unpacked(io.RawIOBase):
    """A gzip stream that stops at the limit. gzip alone would unpack 4 MB to 4 GB unchecked."""

    def __init__(self, packed: IO[bytes], path: Path) -> None:
        self._packed = packed
        self._path = path
        self._gzip = gzip.GzipFile(fileobj=packed, mode="r")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:  # get there by reading, which keeps to the limit
            while self.read(1 << 20):
                pass
        return self._gzip.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        size = self._gzip.readinto(buffer)
        check_unpacked(self._path, self._gzip.tell(), self._packed.tell())
        return size


def check_unpacked(path: Path, unpacked: int, packed: int) -> None:
    """Refuse compressed data that unpacks to more than the limit."""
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
    """Decode a stream as UTF-8, or what its byte-order mark says."""
    with io.TextIOWrapper(stream, json.detect_encoding(peek(stream, 4)), newline="") as text:
        try:
            yield text
        except UnicodeDecodeError:
            text.seek(0)
            text.reconfigure(errors="replace")
            good_lines = takewhile(lambda line: "\ufffd" not in line, lines(text, path))
            line = 1 + sum(1 for _ in good_lines)
            raise QGBenchError(
                f"{path}, line {line}: this isn't UTF-8 text. Save the file as UTF-8."
            ) from None


def lines(stream: IO[AnyStr], path: Path) -> Iterator[AnyStr]:
    """Give a stream's lines with their endings, and refuse one that is over the limit."""
    for number in count(1):
        line = stream.readline(limits.MAX_LINE + 1)
        if not line:
            return
        if len(line) > limits.MAX_LINE:
            raise QGBenchError(
                f"{path}, line {number}: the line is over the limit of {limits.MAX_LINE:,} "
                "characters. Check that this is the right file, with its line breaks."
            )
        yield line


def all_rows(rows: Iterable[T], origin: object) -> list[T]:
    """Hold rows in a list, and refuse more than the limit."""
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
    """Give lines without their endings. A carriage return ends one if there are no line feeds."""
    start = text.read(1 << 16)
    text.seek(0)
    if "\n" in start or "\r" not in start:
        cast(io.TextIOWrapper, text).reconfigure(newline="\n")
    for line in lines(text, path):
        bare = line.rstrip("\r\n")
        if "\r" in bare:
            yield from (part.replace("\r", " ") for part in _RETURN_AFTER_QUESTION.split(bare))
        else:
            yield bare


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a whole file, unpacked, and refuse one of more than `limit` bytes."""
    with open_bytes(path) as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise QGBenchError(f"{path} is over the limit of {limit:,} bytes. Split it.")
    return data


def read_lines(path: Path) -> list[str]:
    with open_text(path) as text:
        return all_rows(text_lines(text, path), path)
