"""The prepare pipeline: read and check every row, annotate in shards, then publish the folder."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from joblib import cpu_count

from qgbench.annotate.taggers import Annotation, tool_versions
from qgbench.base.errors import QGBenchError, counted
from qgbench.base.progress import progress_bar
from qgbench.base.stored import PREPARED
from qgbench.base.validation import build
from qgbench.data import shards as sharding
from qgbench.data.manifest import MANIFEST, Manifest, SourceFile, SplitSummary, checksums
from qgbench.data.publish import check_target, publish
from qgbench.data.recipes import SPLITS, Recipe, load_recipe
from qgbench.data.rows import Row
from qgbench.data.shards import Shard, annotate_shards
from qgbench.data.source_files import SourceFiles
from qgbench.data.sources.zhou import UNTRACED
from qgbench.data.splits import Splits
from qgbench.data.store import Prepared, default_folder
from qgbench.data.tally import Tally, refuse_bad_rows
from qgbench.io.files import StrPath, home, locked, require_writable, sha256, write_text

log = logging.getLogger(__name__)


def prepare(
    recipe: StrPath = "squad",
    *,
    source: StrPath | Iterable[StrPath] = (),
    out: StrPath | None = None,
    tagger: str = "spacy",
    workers: int | None = None,
    scheduler: str | None = None,
    columns: Mapping[str, str] | None = None,
    entities: str | None = None,
    answer_match: str | None = None,
    skip_bad_rows: bool = False,
) -> Path:
    """Annotate a data set, write it as Parquet, and return the folder.

    `recipe` is a bundled name, a recipe's TOML file or a data file. `columns`, `entities` and
    `answer_match` override the recipe. An interrupted call resumes; an unchanged one does nothing.
    """
    options = {"entities": entities, "answer_match": answer_match}
    plan = load_recipe(recipe)
    chosen = {name: value for name, value in options.items() if value is not None}
    chosen["columns"] = plan.columns | dict(columns or {})  # type: ignore[assignment]
    plan = build(Recipe, asdict(plan) | chosen, "The options to prepare")
    folder = Path(out) if out else default_folder(plan.name)
    job, sources = (
        Annotation(tagger, plan.entities, tool_versions(tagger)),
        SourceFiles(plan, source),
    )
    files = _describe(sources)
    rules = {key: value for key, value in asdict(plan).items() if key != "sources"}
    hashes = {name: [file.sha256 for file in found] for name, found in files.items()}
    key = _digest([PREPARED.version, sharding.SHARD_ROWS, rules, hashes, asdict(job)])
    scratch = home() / "work" / _digest(str(folder.resolve()))
    with locked(scratch):
        earlier = check_target(folder, [path for found in sources.found.values() for path in found])
        if earlier and _is_current(earlier, key, skip_bad_rows):
            log.info("%s is up to date.", folder)
        else:
            if earlier and checksums(earlier.manifest.sources) != checksums(files):
                log.warning("%s was prepared from other files, and will be replaced.", folder)
            require_writable(folder)
            for stale in set(scratch.glob("*")) - {scratch / key}:
                shutil.rmtree(stale)
            splits = Splits(sources)
            tallies = [Tally(splits, split) for split in SPLITS if split in plan.splits]
            shards = {tally.split: list(_spool(tally, plan, scratch / key)) for tally in tallies}
            _check(tallies, sources, skip_bad_rows)
            annotate_shards(list(chain(*shards.values())), job, workers or cpu_count(), scheduler)
            made = {tally.split: tally.summary() for tally in tallies}
            publish(
                folder, shards, Manifest(plan.name, key, plan, files, tagger, job.versions, made)
            )
            if earlier and len({_fingerprints(earlier.splits), _fingerprints(made)}) > 1:
                log.warning(
                    "The splits have changed, and rows may have moved between them. Earlier runs, "
                    "predictions and entries belong to the earlier splits."
                )
        shutil.rmtree(scratch, ignore_errors=True)
    _warn(Prepared(folder))
    return folder


def _describe(sources: SourceFiles) -> dict[str, list[SourceFile]]:
    checksum, wanted = cache(sha256), sources.recipe.sources
    # An optional source may come in the download of another.
    return {
        name: [
            SourceFile(path.name, checksum(path), sources.is_official(name, path, checksum(path)))
            for path in sources.files(name)
        ]
        for name in sorted(wanted, key=lambda name: wanted[name].optional)
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _fingerprints(splits: Mapping[str, SplitSummary]) -> tuple[str, ...]:
    return tuple(split.fingerprint for split in splits.values())


def _is_current(earlier: Prepared, key: str, skip_bad_rows: bool) -> bool:
    if not skip_bad_rows and any(split.bad_rows for split in earlier.splits.values()):
        return False
    sums = {earlier.folder / f"{k}.parquet": v.sha256 for k, v in earlier.splits.items()}
    return earlier.manifest.key == key and all(
        p.is_file() and sha256(p) == s for p, s in sums.items()
    )


def _spool(tally: Tally, recipe: Recipe, folder: Path) -> Iterator[Shard]:
    """Rows wait on disk, so that all are checked before any is annotated."""
    rows, values = tally.kept(), attrgetter(*Row.__slots__)
    with progress_bar(f"Reading {tally.split}", recipe.splits[tally.split].rows, "row") as bar:
        while batch := list(islice(rows, sharding.SHARD_ROWS)):
            path = folder / f"{tally.split}-{tally.rows:09}.json"
            write_text(path, json.dumps([values(row) for row in batch]))
            bar.update(len(batch))
            yield Shard(path, path.with_suffix(".parquet"), len(batch))


def _check(tallies: Sequence[Tally], sources: SourceFiles, skip_bad_rows: bool) -> None:
    if not skip_bad_rows:
        refuse_bad_rows(tallies, "Mend them, or pass --skip-bad-rows to leave them out.")
    if empty := [tally.split for tally in tallies if not tally.rows]:
        files = ", ".join(str(path) for found in sources.found.values() for path in found)
        sizes = ", ".join(f"{tally.split} {tally.rows:,}" for tally in tallies)
        dropped = sum(tally.dropped.total() for tally in tallies)
        raise QGBenchError(
            f"The {empty[0]} split would be empty (rows: {sizes}; dropped: {dropped:,}), from "
            f"{files}. Check that these are the whole files. Splitting one file takes at least "
            "three paragraphs; a recipe file can set other splits."
        )


def _warn(prepared: Prepared) -> None:
    for note in prepared.manifest.recipe.notes:
        log.warning("%s", note)
    for name, split in prepared.splits.items():
        files = [file for source in split.from_ for file in prepared.manifest.sources[source]]
        if split.standard is None and any(file.official is False for file in files):
            log.warning("%s isn't from the official file, and has no fingerprint to check.", name)
        if split.difference:
            log.warning("%s", split.difference)
        if untraced := split.dropped.get(UNTRACED):
            log.warning("Left out of %s: %s that SQuAD lacks.", name, counted(untraced, "line"))
        if split.bad_rows:
            where = prepared.folder / MANIFEST
            log.warning(
                "Bad rows left out of %s: %d. %s lists them.", name, len(split.bad_rows), where
            )
