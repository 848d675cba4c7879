"""The prepare pipeline: read and check every row, annotate in shards, then publish the folder."""

import hashlib
import json
import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from joblib import cpu_count

from qgbench.annotate.taggers import Annotation, tool_versions
from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError, counted
from qgbench.base.progress import progress_bar
from qgbench.base.stored import PREPARED
from qgbench.data import shards as sharding
from qgbench.data.manifest import MANIFEST, Manifest, SourceFile, SplitSummary, checksums
from qgbench.data.publish import check_target, publish
from qgbench.data.recipes import SPLITS, Recipe, in_language, load_recipe, overridden
from qgbench.data.rows import Row
from qgbench.data.shards import Shard, annotate_shards
from qgbench.data.source_files import SourceFiles
from qgbench.data.sources.zhou import UNTRACED
from qgbench.data.splits import Splits
from qgbench.data.store import Prepared, default_folder
from qgbench.data.tally import Tally, refuse_bad_rows
from qgbench.io.files import StrPath, home, locked, require_writable, sha256, write_text
from qgbench.io.frames import Frame, as_file, with_splits
from qgbench.text.language import script_warning

log = logging.getLogger(__name__)


@checked
def prepare(
    recipe: StrPath | Frame = "squad",
    *,
    source: StrPath | Iterable[StrPath] = (),
    out: StrPath | None = None,
    tagger: str = "spacy",
    workers: int | None = None,
    scheduler: str | None = None,
    columns: Mapping[str, str] | None = None,
    entities: str | None = None,
    answer_match: str | None = None,
    non_spans: str | None = None,
    skip_bad_rows: bool = False,
    language: str | None = None,
) -> Path:
    """Annotate a data set, write it as Parquet, and return the folder.

    `recipe` is a bundled name, a recipe's TOML file, a data file, a DataFrame or a Dataset.
    `columns`, `entities`, `answer_match`, `non_spans` and `language` override the recipe. An
    interrupted call resumes; an unchanged one does nothing.
    """
    if (workers or 0) < 0:
        raise QGBenchError(f"workers is {workers}. Give 1 or more, or None for one per core.")
    columns = with_splits(recipe, columns)
    with as_file(recipe) as file:
        options = {"entities": entities, "answer_match": answer_match, "non_spans": non_spans}
        plan = overridden(in_language(load_recipe(file, columns), language), **options)
        if plan.language != "en" and (tagger != "spacy" or entities):
            raise QGBenchError("Only English is tagged. Leave out --tagger and --entities.")
        if file is not recipe:  # so that two tables don't take each other's folder
            plan = replace(plan, name=f"table-{sha256(Path(file))[:8]}")
        folder = Path(out) if out else default_folder(plan.name)
        job = Annotation(tagger, plan.entities, tool_versions(tagger), plan.language)
        _write(
            SourceFiles(plan, source), job, folder, workers or cpu_count(), scheduler, skip_bad_rows
        )
    _warn(Prepared(folder))
    return folder


def _write(
    sources: SourceFiles,
    job: Annotation,
    folder: Path,
    workers: int,
    scheduler: str | None,
    skip_bad_rows: bool,
) -> None:
    plan = sources.recipe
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
            tallies = _kept(tallies, sources, skip_bad_rows)
            shards = {tally.split: shards[tally.split] for tally in tallies}
            plan = replace(plan, splits={name: plan.splits[name] for name in shards})
            annotate_shards(list(chain(*shards.values())), job, workers, scheduler)
            made = {tally.split: tally.summary() for tally in tallies}
            publish(
                folder,
                shards,
                Manifest(plan.name, key, plan, files, job.tagger, job.versions, made),
            )
            if earlier and len({_fingerprints(earlier.splits), _fingerprints(made)}) > 1:
                log.warning(
                    "The splits have changed, and rows may have moved between them. Earlier runs, "
                    "predictions and entries belong to the earlier splits."
                )
        shutil.rmtree(scratch, ignore_errors=True)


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


def _kept(tallies: list[Tally], sources: SourceFiles, skip_bad_rows: bool) -> list[Tally]:
    """A data file may be too small for three splits, or have fewer of its own."""
    if not skip_bad_rows:
        refuse_bad_rows(tallies, "Mend them, or pass --skip-bad-rows to leave them out.")
    kept = [tally for tally in tallies if tally.rows]
    for tally in (tally for tally in tallies if not tally.rows):
        if not (kept and sources.recipe.one_file):
            files = ", ".join(str(path) for found in sources.found.values() for path in found)
            sizes = ", ".join(f"{each.split} {each.rows:,}" for each in tallies)
            dropped = sum((each.dropped for each in tallies), Counter[str]())
            raise QGBenchError(
                f"The {tally.split} split would be empty (rows: {sizes}; dropped: "
                f"{dict(dropped)}), from {files}. Check that these are the whole files."
            )
        log.warning("There is no %s split: the file has no rows for one.", tally.split)
        kept[0].dropped += tally.dropped
        kept[0].bad += tally.bad
    return kept


def _warn(prepared: Prepared) -> None:
    for note in prepared.manifest.recipe.notes:
        log.warning("%s", note)
    if not prepared.language.is_english:
        log.warning("Tags, roots, types and placeholders exist only in English, and are left null.")
    sample = islice(prepared.rows(next(iter(prepared.splits)), ["passage"]), 1000)
    if sign := script_warning(prepared.language, "passages", [row["passage"] for row in sample]):
        log.warning("%s", sign)
    for name, split in prepared.splits.items():
        files = [file for source in split.from_ for file in prepared.manifest.sources[source]]
        if split.standard is None and any(file.official is False for file in files):
            log.warning("%s isn't from the official file, and has no fingerprint to check.", name)
        if split.difference:
            log.warning("%s", split.difference)
        for what, kinds in (
            ("Mended", split.repaired),
            ("Kept without a span", split.without_span),
        ):
            if kinds:
                log.warning(
                    "%s in %s: %s.", what, name, ", ".join(f"{n:,} × {k}" for k, n in kinds.items())
                )
        if untraced := split.dropped.get(UNTRACED):
            log.warning("Left out of %s: %s that SQuAD lacks.", name, counted(untraced, "line"))
        if split.bad_rows:
            where = prepared.folder / MANIFEST
            log.warning(
                "Bad rows left out of %s: %d. %s lists them.", name, len(split.bad_rows), where
            )
