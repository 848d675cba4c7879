"""Parquet, read a few rows at a time."""

import io
from collections.abc import Iterator

from qgbench.base.errors import QGBenchError
from qgbench.io.fields import Record
from qgbench.io.formats.file import File
from qgbench.io.streams import check_unpacked

_BATCH_ROWS = 16


def fits(file: File) -> bool:
    return file.first_bytes.startswith(b"PAR1") or file.suffix == ".parquet"


def records(file: File) -> Iterator[Record]:
    import pyarrow as pa

    try:
        for number, row in enumerate(_rows(file), 1):
            yield Record(f"{file.path}, row {number}", row)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise QGBenchError(
            f"{file.path}: the Parquet file is cut short or damaged ({error}). "
            "Fetch or write it again."
        ) from None


def _rows(file: File) -> Iterator[object]:
    import pyarrow.parquet as pq

    packed = file.stream.seek(0, io.SEEK_END)
    table = pq.ParquetFile(file.stream, buffer_size=1 << 20, pre_buffer=False)
    groups = [table.metadata.row_group(index) for index in range(table.num_row_groups)]
    check_unpacked(file.path, sum(group.total_byte_size for group in groups), packed)
    # That size counts a repeated value once, so the rows are measured too as they come.
    unpacked = 0
    for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
        unpacked += batch.nbytes
        check_unpacked(file.path, unpacked, packed)
        yield from batch.to_pylist()
