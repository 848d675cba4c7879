"""Annotating shards of rows: here, on this machine's cores, or on a Dask cluster."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import LABELS
from qgbench.annotate.tagger import Tagger
from qgbench.data import spacy_models
from qgbench.data.executors import cluster, processes
from qgbench.data.rows import Row
from qgbench.data.schema import SCHEMA
from qgbench.errors import QGBenchError, unknown_name
from qgbench.files import home, locked, replacing
from qgbench.progress import progress_bar
from qgbench.version import __version__

SHARD_ROWS = 1000
SPACY_MODEL = "en_core_web_sm"
TAGGERS = ("spacy", "stanza")


@dataclass(frozen=True)
class Job:
    """What a worker needs besides the rows."""

    tagger: str
    entities: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Shard:
    """Rows waiting in `rows`, whose annotated table goes to `table`."""

    rows: Path
    size: int

    @property
    def table(self) -> Path:
        return self.rows.with_suffix(".parquet")


def tool_versions(tagger: str) -> dict[str, str]:
    if tagger not in TAGGERS:
        raise unknown_name("tagger", tagger, TAGGERS)
    try:
        versions = {name: metadata.version(name) for name in (tagger, "lemminflect")}
    except metadata.PackageNotFoundError as error:
        raise QGBenchError(f"{error.name} isn't installed. Run: pip install {error.name}") from None
    model = {SPACY_MODEL: spacy_models.VERSION} if tagger == "spacy" else {}
    return {"qgbench": __version__, **versions, **model}


def annotate_shards(shards: Sequence[Shard], job: Job, workers: int, scheduler: str | None) -> None:
    """Write each shard's table, unless an earlier run already has."""
    waiting = [shard for shard in shards if not shard.table.exists()]
    if not waiting:
        return
    if job.tagger == "spacy" and not scheduler:
        spacy_models.find_model(SPACY_MODEL)  # fetch it once, where the progress can be seen
    total = sum(shard.size for shard in shards)
    done = total - sum(shard.size for shard in waiting)
    with progress_bar("Annotating", total, "row", done) as bar:
        if scheduler or (workers > 1 and total - done > SHARD_ROWS):
            finished = _in_parallel(waiting, job, min(workers, len(waiting)), scheduler)
        else:
            finished = ((shard, _annotate(shard.rows.read_bytes(), job)) for shard in waiting)
        for shard, table in finished:
            with replacing(shard.table) as temporary:
                pq.write_table(table, temporary)
            bar.update(shard.size)


def _in_parallel(
    shards: Sequence[Shard], job: Job, workers: int, scheduler: str | None
) -> Iterator[tuple[Shard, pa.Table]]:
    queue = iter(shards)
    running: dict[Future[pa.Table], Shard] = {}
    with cluster(scheduler) if scheduler else processes(workers) as (executor, slots):
        while True:
            # Two shards a worker keep everyone busy and memory bounded.
            for shard in islice(queue, 2 * slots - len(running)):
                running[executor.submit(_annotate, shard.rows.read_bytes(), job)] = shard
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _annotate(rows: bytes, job: Job) -> pa.Table:
    if (here := tool_versions(job.tagger)) != job.versions:
        raise QGBenchError(
            f"A worker has {here}, and this machine {job.versions}. Install the same on both."
        )
    columns = [Row(*values).columns() for values in json.loads(rows)]
    annotated = annotate(columns, load_tagger(job.tagger), LABELS[job.entities])
    return pa.Table.from_pylist(annotated, SCHEMA)


@cache
def load_tagger(name: str) -> Tagger:
    if name == "stanza":
        from qgbench.annotate.stanza_tagger import StanzaTagger

        with locked(home() / "stanza"):  # so that only one worker downloads its models
            return StanzaTagger()
    from qgbench.annotate.spacy_tagger import SpacyTagger

    return SpacyTagger(spacy_models.find_model(SPACY_MODEL))
