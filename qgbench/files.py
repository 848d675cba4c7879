"""Where files live, and how they are read and written without loss."""

import gzip
import hashlib
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from qgbench.errors import QGBenchError

StrPath = str | os.PathLike[str]


def home() -> Path:
    if chosen := os.environ.get("QGBENCH_HOME"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("qgbench")


def bundled(folder: str) -> Path:
    """`recipes` or `baselines`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Let one process at a time work on `path`. The lock dies with its process."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        yield


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a plain or gzipped file, told apart by content. `-` is standard input."""
    with ExitStack() as stack:
        stream: Any
        try:
            stream = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise QGBenchError(f"{path}: {error.strerror}. Check the path.") from None
        if not stream.seekable() or str(path) == "-":
            stream = io.BytesIO(stream.read())
        if peek(stream, 2) == b"\x1f\x8b":
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        try:
            yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise QGBenchError(
                f"{path}: the gzip data is cut short or damaged. Fetch or write the file again."
            ) from None


def peek(stream: IO[bytes], size: int) -> bytes:
    head = stream.read(size)
    stream.seek(0)
    return head


@contextmanager
def decoded(stream: IO[bytes], path: Path) -> Iterator[IO[str]]:
    """The stream as text from its start: UTF-8, or what its byte-order mark says."""
    stream.seek(0)
    encoding = json.detect_encoding(peek(stream, 4))
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        yield text
    except UnicodeDecodeError:
        stream.seek(0)
        text.detach()
        text = io.TextIOWrapper(stream, encoding, errors="replace")
        number = next((n for n, line in enumerate(text, 1) if "\ufffd" in line), 1)
        raise QGBenchError(
            f"{path}, line {number}: this isn't UTF-8 text. Save the file as UTF-8."
        ) from None
    finally:
        if not stream.closed:
            text.detach()


def read_lines(path: Path) -> list[str]:
    """Only CR and LF end a line, and the last line needs no ending."""
    with open_bytes(path) as stream, decoded(stream, path) as text:
        return [line.rstrip("\r\n") for line in text]
