"""Where files live, and how they are written without loss."""

import errno
import glob
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError

StrPath = str | os.PathLike[str]


def home() -> Path:
    """Give the folder of prepared data, downloads and models."""
    if chosen := os.environ.get("QGBENCH_HOME"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("qgbench")


def bundled(folder: str) -> Path:
    """Find a folder of the repository: inside the package in a wheel, beside it in a checkout."""
    inside = Path(__file__).parents[1] / "bundled"
    return (inside if inside.is_dir() else inside.parents[1]) / folder


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def changed(path: Path) -> QGBenchError:
    """Make the error for a run's file that isn't as the run left it."""
    return QGBenchError(
        f"{path} is gone or was changed after its run wrote it. Restore it, or train again with "
        "another --out. An edited copy of predictions can be scored as a file."
    )


def require_unchanged(path: Path, recorded: str | None) -> None:
    if recorded and not (path.is_file() and sha256(path) == recorded):
        raise changed(path)


def require_new(path: Path) -> None:
    if path.exists():
        raise QGBenchError(f"{path} exists, and would be lost. Choose another name.")


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Reserve the name of a new file, so that a second command for it is refused at once."""
    from filelock import FileLock, Timeout

    require_new(path)
    require_writable(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.with_name(f".{path.name}.lock")
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise QGBenchError(f"Another command is writing {path}. Choose another name.") from None
    with held:
        try:
            require_new(path)
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release
                lock.unlink()


def require_writable(folder: Path) -> None:
    """Refuse a folder that can't be written, before long work is done for it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Let one process at a time work on `path`. The lock dies with its process."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        remove_leftovers(path.parent, glob.escape(path.name))
        yield


def remove_leftovers(folder: Path, pattern: str) -> None:
    """Remove what a killed `replacing` left. Call it under a lock, since others may be at work."""
    for leftover in folder.glob(f".{pattern}.{'[0-9a-f]' * 8}.*tmp"):
        _remove(leftover)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Process ids repeat across the containers and hosts that share a disk.
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        yield temporary
        if temporary.is_file():
            flush(temporary)
        temporary.replace(path)
    except OSError as error:
        if error.errno and str(error.filename or temporary).startswith(str(temporary)):
            error.filename = str(path)
            del error.filename2
        raise
    finally:
        _remove(temporary)


def flush(path: Path) -> None:
    """Force a file onto the disk, so that a full disk is reported and a power cut spares it."""
    with path.open("ab") as written:
        os.fsync(written.fileno())


def make_once(path: Path, make: Callable[[Path], object]) -> Path:
    """Make a cached file unless it exists. That takes no lock, so a read-only cache serves it."""
    if not path.exists():
        with locked(path):
            if not path.exists():
                with replacing(path) as temporary:
                    make(temporary)
    return path


@contextmanager
def scratch_beside(temporary: Path) -> Iterator[Path]:
    """Make a scratch folder, named so that it is cleared away with `temporary` after a kill."""
    with tempfile.TemporaryDirectory(".tmp", f"{temporary.name}.", temporary.parent) as folder:
        yield Path(folder)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))  # a file's name needn't be UTF-8


def write_json(path: Path, value: Any) -> None:
    write_text(path, as_json(value))


def write_json_lines(path: Path, values: Iterable[Any]) -> None:
    write_text(path, "".join(json.dumps(value) + "\n" for value in values))


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink(missing_ok=True)
