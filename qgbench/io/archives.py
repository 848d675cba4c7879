"""Archives, opened within the limits, and unpacked where they can do no harm.

pooch's `Unzip` has no limit on size, and would unpack all of an archive to use one member.
"""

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
            for member in members:
                if member.compress_type not in _METHODS or member.flag_bits & _ENCRYPTED:
                    raise NotImplementedError
                if member.header_offset < 0:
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
    """Unpack the members that fit, by their bare names so that none can leave the cache."""
    members: dict[str, zipfile.ZipInfo] = {}
    with open_zip(path) as archive:
        for member in archive.infolist():
            inner = PureWindowsPath(member.filename)  # which splits at either slash, and a drive
            if inner.name[:1] in ("", ".") or member.is_dir() or not fits(inner, pattern):
                continue
            first = members.setdefault(inner.name, member)
            if first.CRC != member.CRC:
                raise QGBenchError(
                    f"{path} holds both {first.filename!r} and {member.filename!r}. Unpack it, and "
                    "give --source the one that you mean."
                )
        if not members:
            return []
        folder = unpacked_folder(sha256(path)) / f"{zlib.crc32(pattern.encode()):08x}"
        return [
            make_once(folder / name, partial(_copy, archive, member))
            for name, member in members.items()
        ]


def unpacked_folder(checksum: str) -> Path:
    return home() / "unpacked" / checksum[:12]


def _copy(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    with archive.open(member) as packed, target.open("wb") as out:
        shutil.copyfileobj(packed, out)


def unpack_tree(path: Path, pattern: str) -> Path | None:
    """Unpack the members of a zip or a tar that fit, in their folders. Other files give None."""
    if not path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz")):
        return None

    def extract(folder: Path) -> None:
        folder.mkdir()
        members = _zip_members if path.suffix.lower() == ".zip" else _tar_members
        for name, content in members(path, pattern):
            write_bytes(folder / _inside(name), content)

    return make_once(unpacked_folder(sha256(path)) / "tree", extract)


def _inside(name: str) -> PurePath:
    """Make a member's path one that can't leave its folder."""
    return PurePath(*(part for part in re.split(r"[/\\:]", name) if part.strip(".")))


def _zip_members(path: Path, pattern: str) -> Iterator[tuple[str, bytes]]:
    with open_zip(path) as archive:
        for name in archive.namelist():
            if fits(_inside(name), pattern):
                yield name, archive.read(name)


def _tar_members(path: Path, pattern: str) -> Iterator[tuple[str, bytes]]:
    try:
        with open_bytes(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                is_plain_file = member.isreg() and not member.issparse()
                content = tar.extractfile(member) if is_plain_file else None
                if content and fits(_inside(member.name), pattern):
                    yield member.name, content.read()
    except tarfile.TarError:
        raise QGBenchError(f"{path} is cut short or damaged. Fetch it again.") from None
