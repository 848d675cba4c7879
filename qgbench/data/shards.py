"""Annotating shards of rows, and keeping each finished one so that `prepare` can resume."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import LABELS
from qgbench.annotate.spacy_models import find_model
from qgbench.annotate.taggers import SPACY_MODEL, Annotation, load_tagger, tool_versions
from qgbench.annotate.untagged import with_tokens
from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.data.rows import Row
from qgbench.data.schema import SCHEMA
from qgbench.data.workers import in_parallel
from qgbench.io.files import replacing
from qgbench.text.language import language_of

SHARD_ROWS = 1000


class Shard(NamedTuple):
    """Rows waiting in `rows`, whose annotated table goes to `table`."""

    rows: Path
    table: Path
    size: int


def annotate_shards(
    shards: Sequence[Shard], job: Annotation, workers: int, scheduler: str | None
) -> None:
    """Write each shard's table, unless an earlier run already has."""
    waiting = [shard for shard in shards if not shard.table.exists()]
    if not waiting:
        return
    if job.tagger == "spacy" and job.language == "en" and not scheduler:
        find_model(SPACY_MODEL)  # fetch it once, where the progress can be seen
    total = sum(shard.size for shard in shards)
    left = sum(shard.size for shard in waiting)
    tasks = ((shard, shard.rows.read_bytes(), job) for shard in waiting)
    workers = min(workers, len(waiting)) if left > SHARD_ROWS else 1
    with progress_bar("Annotating", total, "row", total - left) as bar:
        for shard, table in in_parallel(_annotate, tasks, workers, scheduler):
            with replacing(shard.table) as temporary:
                pq.write_table(table, temporary)
            bar.update(shard.size)


def _annotate(shard: Shard, rows: bytes, job: Annotation) -> tuple[Shard, pa.Table]:
    here = tool_versions(job.tagger)
    if here != job.versions:
        raise QGBenchError(
            f"A worker has {here}, and this machine {job.versions}. Install the same on both."
        )
    language = language_of(job.language)
    columns = [Row(*values).columns(language) for values in json.loads(rows)]
    if language.is_english:
        annotated = annotate(columns, load_tagger(job.tagger), LABELS[job.entities])
    else:
        annotated = [with_tokens(row, language) for row in columns]
    return shard, pa.Table.from_pylist(annotated, SCHEMA)
