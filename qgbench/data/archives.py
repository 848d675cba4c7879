"""Zip archives, opened within the limits, and unpacked where they can do no harm."""

import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath

from qgbench.errors import QGBenchError
from qgbench.files import home, make_once, sha256
from qgbench.streams import check_unpacked

# The other methods unpack a block at a time, to any size.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 1


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            check_unpacked(path, sum(m.file_size for m in members), path.stat().st_size)
            if any(m.compress_type not in _METHODS or m.flag_bits & _ENCRYPTED for m in members):
                raise NotImplementedError
            if any(m.header_offset < 0 for m in members):
                raise zipfile.BadZipFile
            yield archive
    except NotImplementedError:
        raise QGBenchError(
            f"{path} is encrypted, or compressed in a rare way. Unpack it, and give its files."
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError):
        raise QGBenchError(f"{path} is cut short or damaged. Fetch it again.") from None


def unpack(path: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """Members go into the cache by their bare names, so that none can land outside it."""
    folder = home() / "unpacked" / sha256(path)[:12]
    members: dict[Path, zipfile.ZipInfo] = {}
    with open_zip(path) as archive:
        for member in archive.infolist():
            name = PureWindowsPath(member.filename).name  # after any slash, backslash or drive
            if not name or name.startswith(".") or member.is_dir() or not wanted(Path(name)):
                continue
            if (first := members.setdefault(folder / name, member)).CRC != member.CRC:
                raise QGBenchError(
                    f"{path} holds both {first.filename!r} and {member.filename!r}. Unpack it, and "
                    "give --source the one that you mean."
                )
        return [make_once(to, partial(_copy, archive, member)) for to, member in members.items()]


def _copy(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    with archive.open(member) as packed, target.open("wb") as out:
        shutil.copyfileobj(packed, out)
