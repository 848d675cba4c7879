"""The prepare pipeline: read and check every row, annotate in shards, then publish the folder."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from qgbench.config import build
from qgbench.data import shards as sharding
from qgbench.data.manifest import FORMAT_VERSION, MANIFEST
from qgbench.data.publish import check_target, publish
from qgbench.data.readers.zhou import UNTRACED
from qgbench.data.recipes import SPLITS, Recipe, load_recipe
from qgbench.data.rows import Row
from qgbench.data.shards import Job, Shard, annotate_shards, tool_versions
from qgbench.data.sources import Sources
from qgbench.data.splits import split_rows
from qgbench.data.store import Prepared, default_folder
from qgbench.data.tally import Tally, refuse_bad_rows
from qgbench.errors import QGBenchError, counted
from qgbench.files import StrPath, home, locked, require_writable, sha256, write_text
from qgbench.progress import progress_bar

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
    from loky import cpu_count

    plan = _overridden(load_recipe(recipe), columns, entities=entities, answer_match=answer_match)
    folder = Path(out) if out else default_folder(plan.name)
    job = Job(tagger, plan.entities, tool_versions(tagger))
    sources = Sources(plan, source)
    manifest = _describe(plan, sources, job)
    scratch = home() / "work" / _digest(str(folder.resolve()))
    with locked(scratch):
        earlier = check_target(folder, [path for found in sources.found.values() for path in found])
        if earlier and _is_current(earlier, manifest["key"], skip_bad_rows):
            log.info("%s is up to date.", folder)
        else:
            if earlier and earlier.manifest["sources"] != manifest["sources"]:
                log.warning("%s was prepared from other files, and will be replaced.", folder)
            require_writable(folder)
            for stale in scratch.glob("*"):
                if stale.name != manifest["key"]:
                    shutil.rmtree(stale)
            tallies = [Tally(plan, split) for split in SPLITS if split in plan.splits]
            shards = {
                tally.split: list(_spool(plan, sources, tally, scratch / manifest["key"]))
                for tally in tallies
            }
            _check(tallies, sources, skip_bad_rows)
            every_shard = [shard for split in shards.values() for shard in split]
            annotate_shards(every_shard, job, workers or cpu_count(), scheduler)
            splits = {t.split: {"from": sources.used_by(t.split)} | t.summary() for t in tallies}
            publish(folder, shards, manifest | {"splits": splits})
            if earlier and _fingerprints(earlier.splits) != _fingerprints(splits):
                log.warning(
                    "The splits have changed, and rows may have moved between them. Earlier runs, "
                    "predictions and entries belong to the earlier splits."
                )
        shutil.rmtree(scratch, ignore_errors=True)
    _warn(Prepared(folder))
    return folder


def _overridden(recipe: Recipe, columns: Mapping[str, str] | None, **options: Any) -> Recipe:
    chosen = {name: value for name, value in options.items() if value is not None}
    chosen["columns"] = recipe.columns | dict(columns or {})
    return build(Recipe, asdict(recipe) | chosen, "The options to prepare")


def _describe(recipe: Recipe, sources: Sources, job: Job) -> dict[str, Any]:
    """The manifest but for its splits. Its key changes whenever the output might."""
    files: dict[str, list[dict[str, Any]]] = {}
    # An optional source may come in the download of another.
    for name in sorted(recipe.sources, key=lambda name: recipe.sources[name].optional):
        files[name] = []
        for path in sources.files(name):
            digest = sha256(path)
            official = sources.is_official(name, path, digest)
            files[name].append({"file": path.name, "sha256": digest, "official": official})
    rules = {key: value for key, value in asdict(recipe).items() if key != "sources"}
    hashes = {name: [file["sha256"] for file in found] for name, found in files.items()}
    return {
        "format_version": FORMAT_VERSION,
        "name": recipe.name,
        "key": _digest([FORMAT_VERSION, sharding.SHARD_ROWS, rules, hashes, asdict(job)]),
        "recipe": rules,
        "sources": files,
        "tagger": job.tagger,
        "versions": job.versions,
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _fingerprints(splits: Mapping[str, Any]) -> list[str]:
    return [split["fingerprint"] for split in splits.values()]


def _is_current(earlier: Prepared, key: str, skip_bad_rows: bool) -> bool:
    if not skip_bad_rows and any(split["bad_rows"] for split in earlier.splits.values()):
        return False
    sums = {earlier.folder / f"{k}.parquet": v.get("sha256") for k, v in earlier.splits.items()}
    return earlier.key == key and all(p.is_file() and sha256(p) == s for p, s in sums.items())


def _spool(recipe: Recipe, sources: Sources, tally: Tally, folder: Path) -> Iterator[Shard]:
    """Rows wait on disk, so that all are checked before any is annotated."""
    rows = tally.keep(split_rows(recipe, sources, tally.split))
    values = attrgetter(*Row.__slots__)
    with progress_bar(f"Reading {tally.split}", recipe.splits[tally.split].rows, "row") as bar:
        while batch := list(islice(rows, sharding.SHARD_ROWS)):
            shard = Shard(folder / f"{tally.split}-{tally.rows:09}.json", len(batch))
            write_text(shard.rows, json.dumps([values(row) for row in batch]))
            bar.update(len(batch))
            yield shard


def _check(tallies: Sequence[Tally], sources: Sources, skip_bad_rows: bool) -> None:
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
    for note in prepared.manifest["recipe"]["notes"]:
        log.warning("%s", note)
    for name, split in prepared.splits.items():
        files = [file for source in split["from"] for file in prepared.manifest["sources"][source]]
        if split["standard"] is None and any(file["official"] is False for file in files):
            log.warning("%s isn't from the official file, and has no fingerprint to check.", name)
        if split["difference"]:
            log.warning("%s", split["difference"])
        if untraced := split["dropped"].get(UNTRACED):
            log.warning(
                "Left out of %s: %s of Zhou's that SQuAD lacks.", name, counted(untraced, "line")
            )
        if bad := split["bad_rows"]:
            where = prepared.folder / MANIFEST
            log.warning("Bad rows left out of %s: %d. %s lists them.", name, len(bad), where)
