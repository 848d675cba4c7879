"""The predictions of an entry by reference: others publish them, and we fetch them when needed."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import bundled_names, load_recipe
from qgbench.data.source_files import SourceFiles
from qgbench.io.download import DownloadError, download
from qgbench.io.files import StrPath, home, make_once, sha256
from qgbench.store.entry import PREDICTIONS_FILE, RECORD_FILE, Address, Entry, read_entry


def fetch_predictions(entry: Entry) -> Path:
    """Give the cached copy of an entry's predictions, which is downloaded the first time."""
    assert entry.address
    try:
        return download(entry.address.url, _cached(entry.address), entry.address.sha256)
    except DownloadError as error:
        raise QGBenchError(
            f"{error}\nIt holds the predictions of {entry.name}. Fetch it another way, and pass "
            "it or its folder with --source."
        ) from None


def needs_download(entry: Entry) -> bool:
    return entry.address is not None and not _cached(entry.address).exists()


def keep_copy(address: Address, file: Path) -> None:
    """Put a file that has the address's checksum into the cache."""
    make_once(_cached(address), lambda temporary: shutil.copyfile(file, temporary))


def without_copies(sources: Sequence[StrPath], folders: Iterable[Path]) -> list[StrPath]:
    """Cache any of these entries' predictions that are among `sources`, and give the rest.

    A folder that held such a copy stays among them if it has a data set's files too.
    """
    addresses = list(_addresses(folders)) if sources else []
    rest = []
    for source in sources:
        files = [Path(source), *Path(source).rglob("*")] if addresses else []
        copies = [
            (address, file) for file in files for address in addresses if _is_copy(file, address)
        ]
        for address, file in copies:
            keep_copy(address, file)
        if not copies or _has_a_data_set(source):
            rest.append(source)
    return rest


def _addresses(folders: Iterable[Path]) -> Iterator[Address]:
    for folder in folders:
        if (folder / RECORD_FILE).is_file() and not (folder / PREDICTIONS_FILE).exists():
            with suppress(QGBenchError):  # whoever scores a damaged entry will report it
                yield from filter(None, [read_entry(folder).address])


def _has_a_data_set(source: StrPath) -> bool:
    for name in bundled_names():
        with suppress(QGBenchError):
            SourceFiles(load_recipe(name), [source])
            return True
    return False


def _is_copy(file: Path, address: Address) -> bool:
    return file.is_file() and file.stat().st_size == address.size and sha256(file) == address.sha256


def _cached(address: Address) -> Path:
    # The name has no suffix, since the reader tells a file's format by its content.
    return home() / "downloads" / address.sha256[:12] / "predictions"
