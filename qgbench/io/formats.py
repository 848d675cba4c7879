"""Tells a file's format by its content, and streams its records."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import IO

from qgbench.base.errors import QGBenchError
from qgbench.io.delimited import delimited_records, find_header
from qgbench.io.fields import Line, Record, plain_name
from qgbench.io.json_records import json_records
from qgbench.io.streams import check_unpacked, decoded, open_bytes, peek, text_lines

_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*[{"])')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")


def read_records(
    path: Path, fields: Iterable[str], prose: bool = False, bare: bool = False
) -> Iterator[Record]:
    """`fields` are the names that the caller looks for. Plain text gives a string per line.

    Where `prose` is likely, only a table's suffix lets a header come after the first line.
    With `bare`, a file with such a suffix and no header is plain text.
    """
    known = {plain_name(field) for field in fields}
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    with open_bytes(path) as stream:
        magic = peek(stream, 4)
        if magic == b"PAR1":
            yield from _parquet_records(stream, path)
            return
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or suffix in (".parquet", ".tar", ".tgz"):
            raise QGBenchError(
                f"{path} is an archive, a workbook or a damaged file. Give JSON, JSON Lines, "
                "CSV, TSV or Parquet, plain or gzipped."
            )
        with decoded(stream, path) as text:
            start = text.read(1024)
            text.seek(0)
            if suffix in _JSON_SUFFIXES or _is_json(start):
                yield from json_records(text, path, known)
                return
            header = find_header(text, path, known, "\t" if suffix == ".tsv" else ",")
            plausible = header and header.known > 1 and not (prose and header.line > 1)
            if header and (plausible or suffix in _TABLE_SUFFIXES):
                yield from delimited_records(text, path, header)
            elif suffix in _TABLE_SUFFIXES and not bare:
                raise QGBenchError(
                    f"{path}: no header row names a known column. The file starts with "
                    f"{start.strip()[:60]!r}. Add a header, or name its columns: with --column "
                    "ROLE=NAME for passages, or --field NAME for predictions."
                )
            else:
                for number, line in enumerate(text_lines(text, path), 1):
                    yield Line(f"{path}, line {number}", line)


def _is_json(start: str) -> bool:
    """For a name that doesn't say. A question may start like JSON, as `["Dawn"] is what?` does."""
    if not _JSON_START.match(start):
        return False
    try:
        json.loads(start.lstrip().splitlines()[0])
    except json.JSONDecodeError as error:
        return error.msg != "Extra data" and (
            error.pos >= len(error.doc) - 32 or "Unterm" in error.msg
        )
    return True


def _parquet_records(stream: IO[bytes], path: Path) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        packed = stream.seek(0, io.SEEK_END)
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_unpacked(path, sum(group.total_byte_size for group in groups), packed)
        numbers, unpacked = count(1), 0
        # That size counts a repeated value once, so each few rows are measured too.
        for batch in file.iter_batches(16, use_threads=False):
            check_unpacked(path, unpacked := unpacked + batch.nbytes, packed)
            yield from (Record(f"{path}, row {next(numbers)}", row) for row in batch.to_pylist())
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise QGBenchError(
            f"{path}: the Parquet file is cut short or damaged ({error}). Fetch or write it again."
        ) from None
