"""The prepare pipeline: read and check every row, annotate in shards, then publish the folder."""

import hashlib
import json
import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from joblib import cpu_count

from qgbench.annotate.taggers import Annotation, tool_versions
from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.data import shards as sharding
from qgbench.data.languages import language_of_files
from qgbench.data.notices import notices
from qgbench.data.publish import check_target, publish
from qgbench.data.recipes import SPLITS, Recipe, in_language, is_bundled, load_recipe, overridden
from qgbench.data.rows import Row
from qgbench.data.shards import Shard, annotate_shards
from qgbench.data.source_files import SourceFiles
from qgbench.data.splits import Splits
from qgbench.data.store import Prepared, default_folder
from qgbench.data.tally import Tally, refuse_bad_rows
from qgbench.io.files import StrPath, home, locked, require_writable, sha256, write_text
from qgbench.io.frames import Frame, as_file
from qgbench.io.shards import files_of
from qgbench.store.prepared import PREPARED, Manifest, SourceFile, checksums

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

    `recipe` is a bundled name, a recipe's TOML file, a data file, a folder of shards, a DataFrame
    or a Dataset. `columns`, `entities`, `answer_match`, `non_spans` and `language` override the
    recipe. An interrupted call resumes; an unchanged one does nothing.
    """
    if (workers or 0) < 0:
        raise QGBenchError(f"workers is {workers}. Give 1 or more, or None for one per core.")
    with as_file(recipe) as file:
        plan = in_language(load_recipe(file, columns), language)
        plan = overridden(plan, entities=entities, answer_match=answer_match, non_spans=non_spans)
        if plan.language != "en" and (tagger != "spacy" or entities):
            raise QGBenchError("Only English is tagged. Leave out --tagger and --entities.")
        if file is not recipe:  # so that two tables don't take each other's folder
            plan = replace(plan, name=f"table-{sha256(Path(file))[:8]}")
        sources = SourceFiles(plan, source)
        if plan.language == "en" and not (language or plan.one_file or is_bundled(plan.name)):
            _require_english(sources)
        job = _Job(
            sources=sources,
            annotation=Annotation(tagger, plan.entities, tool_versions(tagger), plan.language),
            folder=Path(out) if out else default_folder(plan.name),
            workers=workers or cpu_count(),
            scheduler=scheduler,
            skip_bad_rows=skip_bad_rows,
        )
        job.run()
    for notice in notices(Prepared(job.folder)):
        log.warning("%s", notice)
    return job.folder


@dataclass(frozen=True)
class _Job:
    sources: SourceFiles
    annotation: Annotation
    folder: Path
    workers: int
    scheduler: str | None
    skip_bad_rows: bool

    def run(self) -> None:
        """Write the folder, unless it is up to date."""
        files = _described(self.sources)
        key = self._key(files)
        scratch = home() / "work" / _digest(str(self.folder.resolve()))
        with locked(scratch):
            earlier = check_target(self.folder, _paths(self.sources))
            if earlier and self._is_current(earlier, key):
                log.info("%s is up to date.", self.folder)
            else:
                if earlier and checksums(earlier.manifest.sources) != checksums(files):
                    log.warning(
                        "%s was prepared from other files, and will be replaced.", self.folder
                    )
                require_writable(self.folder)
                for stale in set(scratch.glob("*")) - {scratch / key}:
                    shutil.rmtree(stale)
                manifest = self._write(files, key, scratch / key)
                if earlier and _fingerprints(earlier.manifest) != _fingerprints(manifest):
                    log.warning(
                        "The splits have changed, and rows may have moved between them. Earlier "
                        "runs, predictions and entries belong to the earlier splits."
                    )
            shutil.rmtree(scratch, ignore_errors=True)

    def _key(self, files: Mapping[str, list[SourceFile]]) -> str:
        """Digest everything that the output depends on."""
        rules = asdict(self.sources.recipe)
        del rules["sources"]
        hashes = {name: [file.sha256 for file in found] for name, found in files.items()}
        annotation = asdict(self.annotation)
        return _digest([PREPARED.version, sharding.SHARD_ROWS, rules, hashes, annotation])

    def _is_current(self, earlier: Prepared, key: str) -> bool:
        if earlier.manifest.key != key:
            return False
        for name, split in earlier.splits.items():
            path = earlier.folder / f"{name}.parquet"
            if split.bad_rows and not self.skip_bad_rows:
                return False
            if not path.is_file() or sha256(path) != split.sha256:
                return False
        return True

    def _write(self, files: dict[str, list[SourceFile]], key: str, scratch: Path) -> Manifest:
        recipe = self.sources.recipe
        splits = Splits(self.sources)
        tallies = [Tally(splits, name) for name in SPLITS if name in recipe.splits]
        spooled = {tally.split: list(_spool(tally, recipe, scratch)) for tally in tallies}
        if not self.skip_bad_rows:
            refuse_bad_rows(tallies, "Mend them, or pass --skip-bad-rows to leave them out.")
        summaries = {tally.split: tally.summary() for tally in _filled(tallies, self.sources)}

        shards = {name: spooled[name] for name in summaries}
        every_shard = [shard for split in shards.values() for shard in split]
        annotate_shards(every_shard, self.annotation, self.workers, self.scheduler)
        manifest = Manifest(
            name=recipe.name,
            key=key,
            recipe=replace(recipe, splits={name: recipe.splits[name] for name in summaries}),
            sources=files,
            tagger=self.annotation.tagger,
            versions=self.annotation.versions,
            splits=summaries,
        )
        publish(self.folder, shards, manifest)
        return manifest


def _require_english(sources: SourceFiles) -> None:
    """Refuse text in another language, for a recipe that names none."""
    recipe = sources.recipe
    files = sources.files(next(iter(recipe.splits.values())).source)
    if files and not (found := language_of_files(files, recipe)).is_english:
        raise QGBenchError(
            f"{files[0]} is in {found.name}, and its recipe is for English. Add language = "
            f'"{found.code}" to the recipe, or name the language with --language.'
        )


def _described(sources: SourceFiles) -> dict[str, list[SourceFile]]:
    """Fetch each source, and give its files with their checksums."""
    checksum = cache(sha256)
    wanted = sources.recipe.sources
    # An optional source may come in the download of another, so it goes last.
    return {
        name: [
            SourceFile(file.name, checksum(file), sources.is_official(name, file, checksum(file)))
            for path in sources.files(name)
            for file in files_of(path)
        ]
        for name in sorted(wanted, key=lambda name: wanted[name].optional)
    }


def _paths(sources: SourceFiles) -> list[Path]:
    return [file for found in sources.found.values() for path in found for file in files_of(path)]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _fingerprints(manifest: Manifest) -> list[str]:
    return [split.fingerprint for split in manifest.splits.values()]


def _spool(tally: Tally, recipe: Recipe, folder: Path) -> Iterator[Shard]:
    """Write a split's rows to disk in shards, so that all are checked before any is annotated."""
    rows = tally.kept()
    values_of = attrgetter(*Row.__slots__)
    with progress_bar(f"Reading {tally.split}", recipe.splits[tally.split].rows, "row") as bar:
        while batch := list(islice(rows, sharding.SHARD_ROWS)):
            path = folder / f"{tally.split}-{tally.rows:09}.json"
            write_text(path, json.dumps([values_of(row) for row in batch]))
            bar.update(len(batch))
            yield Shard(path, path.with_suffix(".parquet"), len(batch))


def _filled(tallies: list[Tally], sources: SourceFiles) -> list[Tally]:
    """Leave out the empty splits, which only a data file may have."""
    filled = [tally for tally in tallies if tally.rows]
    for empty in (tally for tally in tallies if not tally.rows):
        if not (filled and sources.recipe.one_file):
            files = ", ".join(map(str, _paths(sources)))
            sizes = ", ".join(f"{tally.split} {tally.rows:,}" for tally in tallies)
            dropped = sum((tally.dropped for tally in tallies), Counter[str]())
            raise QGBenchError(
                f"The {empty.split} split would be empty (rows: {sizes}; dropped: "
                f"{dict(dropped)}), from {files}. Check that these are the whole files."
            )
        log.warning("There is no %s split: the file has no rows for one.", empty.split)
        filled[0].dropped += empty.dropped
        filled[0].bad += empty.bad
    return filled
