"""Archives, opened within the limits, and unpacked where they can do no harm."""

import io
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import IO

from qgbench.base.errors import QGBenchError
from qgbench.io.files import home, make_once, sha256, write_bytes
from qgbench.io.streams import check_unpacked, open_bytes

# The other methods unpack a block at a time, to any size.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 1


@contextmanager
def open_zip(path: Path, content: io.BytesIO | None = None) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive that is within the limits. `content` is the file, if already read."""
    try:
        with zipfile.ZipFile(content or path) as archive:
            members = archive.infolist()
            packed = len(content.getvalue()) if content else path.stat().st_size
            check_unpacked(path, sum(member.file_size for member in members), packed)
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


def fits(path: PurePath, pattern: str) -> bool:
    """Whether the path ends like the pattern, in any case, gzipped or not."""
    return PurePosixPath(path.as_posix().lower().removesuffix(".gz")).match(pattern)


def unpack(path: Path, pattern: str) -> list[Path]:
    """The members whose paths fit. Only their bare names are used, so none can leave the cache."""
    members: dict[str, zipfile.ZipInfo] = {}
    with open_zip(path) as archive:
        for member in archive.infolist():
            inner = PureWindowsPath(member.filename)  # which splits at either slash, and a drive
            if inner.name[:1] in ("", ".") or member.is_dir() or not fits(inner, pattern):
                continue
            if (first := members.setdefault(inner.name, member)).CRC != member.CRC:
                raise QGBenchError(
                    f"{path} holds both {first.filename!r} and {member.filename!r}. Unpack it, and "
                    "give --source the one that you mean."
                )
        if not members:
            return []
        folder = unpacked_folder(sha256(path)) / f"{zlib.crc32(pattern.encode()):08x}"
        return [make_once(folder / n, partial(_copy, archive, m)) for n, m in members.items()]


def unpacked_folder(checksum: str) -> Path:
    return home() / "unpacked" / checksum[:12]


def _copy(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    with archive.open(member) as packed, target.open("wb") as out:
        shutil.copyfileobj(packed, out)


def unpack_tree(path: Path, pattern: str) -> Path | None:
    """A zip's or a tar's fitting members, in their folders. None for any other file."""
    if not path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz")):
        return None

    def write(folder: Path, name: str, member: IO[bytes] | None) -> None:
        parts = [part for part in re.split(r"[/\\:]", name) if part.strip(".")]
        if member and parts and fits(PurePath(*parts), pattern):
            write_bytes(folder.joinpath(*parts), member.read())

    def extract(folder: Path) -> None:
        folder.mkdir()
        if path.suffix.lower() == ".zip":
            with open_zip(path) as archive:
                for name in archive.namelist():
                    write(folder, name, archive.open(name))
            return
        try:
            with open_bytes(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
                for member in tar:
                    write(
                        folder,
                        member.name,
                        tar.extractfile(member)
                        if member.isreg() and not member.issparse()
                        else None,
                    )
        except tarfile.TarError:
            raise QGBenchError(f"{path} is cut short or damaged. Fetch it again.") from None

    return make_once(unpacked_folder(sha256(path)) / "tree", extract)
