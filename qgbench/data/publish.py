"""Writing a prepared folder, without harm to anything else that is in it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import SPLITS
from qgbench.data.schema import SCHEMA
from qgbench.data.shards import Shard
from qgbench.data.store import Prepared
from qgbench.io.files import as_json, flush, remove_leftovers, replacing, sha256
from qgbench.store.format import NewerFormat
from qgbench.store.prepared import KEY_FIELD, MANIFEST, PREPARED, Manifest

_SHARDS_IN_A_ROW_GROUP = 10


def check_target(folder: Path, sources: Sequence[Path]) -> Prepared | None:
    """Refuse to overwrite files that aren't ours, and return what was prepared there before."""
    if folder.exists() and not folder.is_dir():
        raise QGBenchError(f"{folder} is a file. Give --out a folder.")
    tables = [folder / f"{split}.parquet" for split in SPLITS]
    ours = {path: _is_ours(path) for path in tables if path.exists()}
    earlier = None
    if (folder / MANIFEST).exists():
        try:
            earlier = Prepared(folder)
        except NewerFormat:
            raise
        except QGBenchError:
            ours[folder / MANIFEST] = any(ours.values())  # beside our tables, it is only damaged
    for path, is_ours in ours.items():
        if any(path.samefile(source) for source in sources):
            raise QGBenchError(f"{path} is a source, and would be lost. Choose another --out.")
        if is_ours is False or (is_ours is None and not earlier):
            raise QGBenchError(f"{path} wasn't written by qgbench. Choose another --out.")
    return earlier


def _is_ours(path: Path) -> bool | None:
    """Whether qgbench wrote a Parquet file. None if it is too damaged to tell."""
    with suppress(OSError, ValueError):
        return KEY_FIELD in (pq.read_schema(path).metadata or {})
    return None


def publish(folder: Path, shards: Mapping[str, list[Shard]], manifest: Manifest) -> None:
    """Write every file under a temporary name, then rename them all, the manifest last."""
    for name in (MANIFEST, *(f"{split}.parquet" for split in SPLITS)):
        remove_leftovers(folder, name)
    existed = folder.exists()
    try:
        with ExitStack() as renames:
            last = renames.enter_context(replacing(folder / MANIFEST))
            for split, parts in shards.items():
                table = renames.enter_context(replacing(folder / f"{split}.parquet"))
                _join(parts, table, manifest.key)
                manifest.splits[split] = replace(manifest.splits[split], sha256=sha256(table))
                flush(table)  # before any is renamed, so that a full disk spares the earlier ones
            last.write_bytes(as_json(PREPARED.table(manifest)).encode(errors="replace"))
            flush(last)
    except BaseException:
        if not existed:
            with suppress(OSError):
                folder.rmdir()  # only if empty
        raise
    for split in set(SPLITS) - shards.keys():
        (folder / f"{split}.parquet").unlink(missing_ok=True)


def _join(shards: Sequence[Shard], path: Path, key: str) -> None:
    schema = SCHEMA.with_metadata({KEY_FIELD: key})
    with pq.ParquetWriter(path, schema, compression="zstd", write_page_checksum=True) as writer:
        for start in range(0, len(shards), _SHARDS_IN_A_ROW_GROUP):
            tables = [str(shard.table) for shard in shards[start : start + _SHARDS_IN_A_ROW_GROUP]]
            writer.write_table(pq.read_table(tables, schema=schema, partitioning=None))
