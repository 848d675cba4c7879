"""Finding a recipe's files: among those the user gave, else in the cache, else by download."""

import hashlib
import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError, some, unknown_name
from qgbench.data.recipes import Recipe, Source, Split, bundled_names, is_bundled, load_recipe
from qgbench.data.sources.fairytale import ENDING, question_files
from qgbench.io.archives import fits, unpack, unpacked_folder
from qgbench.io.download import DownloadError, download
from qgbench.io.files import StrPath, home

log = logging.getLogger(__name__)

_SHARD = re.compile(r".*-\d+-of-\d+.*\.parquet")


class SourceFiles:
    """Each of `given` is a file, a folder, a zip archive, or `NAME=PATH` for the source NAME."""

    def __init__(self, recipe: Recipe, given: StrPath | Iterable[StrPath] = ()) -> None:
        self.recipe = recipe
        self._given: list[Path] = []
        self.found: dict[str, list[Path]] = {}
        for item in listed(given):
            name, named, rest = str(item).partition("=")
            if named and not Path(item).exists():
                if name not in recipe.sources:
                    raise unknown_name("source", name, recipe.sources)
                path = _existing(rest)
                files = self._pick(recipe.sources[name], [path]) or [path]
                self.found.setdefault(name, []).extend(files)
            else:
                self._given.append(_existing(item))
        for path in self._given:
            if not any(self._pick(source, [path]) for source in recipe.sources.values()):
                expected = [source.names[0] for source in recipe.sources.values() if source.names]
                raise QGBenchError(
                    f"--source {path} has no file that '{recipe.name}' looks for "
                    f"({', '.join(expected) or 'none by name'}). To use a file of another name, "
                    f"write --source NAME=PATH, with NAME one of: {', '.join(recipe.sources)}."
                )

    def files(self, name: str) -> list[Path]:
        """Empty only for an optional source."""
        if name not in self.found:
            source = self.recipe.sources[name]
            self.found[name] = self._pick(source, self._given) or self._fetch(name, source)
        return self.found[name]

    def used_by(self, split: Split) -> list[str]:
        return [name for name in split.sources if self.files(name)]

    def is_official(self, name: str, path: Path, checksum: str) -> bool | None:
        """None where the recipe has no checksum for it, as for a file out of an archive."""
        source = self.recipe.sources[name]
        if source.sha256 and _download_name(source).endswith(".zip"):
            return unpacked_folder(source.sha256) in path.parents or None
        return source.sha256 == checksum if source.sha256 else None

    def _pick(self, source: Source, places: Sequence[Path]) -> list[Path]:
        for pattern in source.names:
            matches = [file for place in places for file in _matches(place, pattern, source)]
            # The same file, plain and gzipped, counts once.
            distinct = list({(f.parent.resolve(), _plain(f)): f for f in matches[::-1]}.values())
            several = source.several or all(_SHARD.fullmatch(file.name) for file in distinct)
            together = several and len({file.parent for file in distinct}) == 1
            if len(distinct) > 1 and not (together or pattern.endswith(ENDING)):
                raise QGBenchError(
                    f"Several files match {pattern}: {some(distinct)}. Give only one to --source."
                )
            if distinct:
                return sorted(distinct)
        return []

    def _fetch(self, name: str, source: Source) -> list[Path]:
        if source.path:
            path = _existing(source.path)
            return (question_files(path) if path.is_dir() else []) or [path]
        if not source.url:
            if source.optional:
                return []
            raise QGBenchError(
                f"The source '{name}' has no path or url. Pass --source {name}=PATH."
            )
        file_name, target = _download_name(source), _download_path(source)
        if not target.exists():
            if source.optional and not self._was_downloaded(source.comes_with):
                return []
            if self.recipe.terms:
                log.warning("%s", self.recipe.terms)
        try:
            download(source.url, target, source.sha256)
        except DownloadError as error:
            if source.optional:
                log.warning("%s Going on without it.", error)
                return []
            raise QGBenchError(
                f"{error}\nFetch {file_name} another way, and pass it or its folder with --source."
                f" {self.recipe.without_download}".rstrip()
            ) from None
        if target.suffix != ".zip":
            return [target]
        if not (files := self._pick(source, [target])) and not source.optional:
            raise QGBenchError(f"{target} holds no {some(source.names)}. Pass it with --source.")
        return files

    def _was_downloaded(self, name: str | None) -> bool:
        if not name or not self.files(name):
            return False
        source = self.recipe.sources[name]
        return _download_path(source).exists() and not self._pick(source, self._given)


def sources_for(data: str, given: Sequence[StrPath]) -> list[str]:
    """Where one list serves several data sets: `given`, less what is only for another recipe."""

    def meant_for(name: str, item: str) -> bool:
        sources = load_recipe(name).sources
        label, named, _ = item.partition("=")
        if named and not Path(item).exists():
            return label in sources
        path = _existing(item)
        return any(_matches(path, name, s) for s in sources.values() for name in s.names)

    items = list(map(str, given))
    if not is_bundled(data):
        return items
    return [
        item
        for item in items
        if meant_for(data, item) or not any(meant_for(name, item) for name in bundled_names())
    ]


def _existing(path: StrPath) -> Path:
    if not Path(path).exists():
        raise QGBenchError(f"{path}: No such file or folder. Check the path.")
    return Path(path)


def _download_name(source: Source) -> str:
    return PurePosixPath((source.url or "").split("?")[0]).name


def _download_path(source: Source) -> Path:
    folder = (source.sha256 or hashlib.sha256((source.url or "").encode()).hexdigest())[:12]
    return home() / "downloads" / folder / _download_name(source)


def _plain(path: Path) -> str:
    return path.name.lower().removesuffix(".gz")


def _matches(place: Path, pattern: str, source: Source) -> list[Path]:
    """In a folder, only the archive that the source would download is opened."""
    if pattern.endswith(ENDING):  # FairytaleQA's stories, which come in a tree of their own
        archives = sorted(place.glob("[Ff]airytale*.*")) if place.is_dir() else []
        return next(filter(None, map(question_files, [place, *archives])), [])
    if not place.is_dir():
        if place.suffix.lower() == ".zip":
            return unpack(place, pattern)
        return [place] if fits(place, pattern) else []
    files = sorted(file for file in place.rglob("[!.]*") if file.is_file())
    packed = [f for f in files if f.suffix == ".zip" and f.name == _download_name(source)]
    if packed and not any(fits(file, name) for file in files for name in source.names):
        return unpack(packed[0], pattern)
    return [file for file in files if fits(file, pattern)]
