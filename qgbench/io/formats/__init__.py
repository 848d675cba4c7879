"""The file formats, one to a module. Each has `fits(file)` and `records(file)`.

To add a format, write its module and list it in `FORMATS`.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from qgbench.io.columns import KNOWN_NAMES
from qgbench.io.fields import Record, plain_name
from qgbench.io.formats import batch, delimited, fairseq, json_records, parquet, text, workbook
from qgbench.io.formats.fence import unfenced
from qgbench.io.formats.file import File
from qgbench.io.shards import shard_files
from qgbench.io.streams import open_bytes


class Format(Protocol):
    def fits(self, file: File) -> bool: ...

    def records(self, file: File) -> Iterator[Record]: ...


# The first that fits is used. Binary formats come first, and plain text fits any file.
FORMATS: list[Format] = [
    parquet,
    workbook,
    batch,
    json_records,
    fairseq,
    delimited,
    text,
]


def read_records(
    path: Path, names: Iterable[str] = (), *, prose: bool = False, headerless: bool = False
) -> Iterator[Record]:
    """Stream the records of a file, or of a folder of shards. Plain text gives one for each line.

    A header is told by its names: the usual ones, and any in `names`. Where `prose` is likely, a
    header must be the first line, unless the suffix is a table's. With `headerless`, a file with
    such a suffix and no header is read as lines of text.
    """
    known = frozenset(plain_name(name) for name in (*KNOWN_NAMES, *names) if name)
    for shard, split in shard_files(path) if path.is_dir() else [(path, None)]:
        with open_bytes(shard) as stream:
            file = File(shard, unfenced(stream, shard), known, prose, headerless)
            file_format = next(each for each in FORMATS if each.fits(file))
            for record in file_format.records(file):
                if split and isinstance(record.value, dict):
                    record.value.setdefault("split", split)
                yield record
