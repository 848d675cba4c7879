"""Finding a recipe's files: among those the user gave, else in the cache, else by download."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError, some, unknown_name
from qgbench.data.recipes import Recipe, Source, bundled_names, is_bundled, load_recipe
from qgbench.data.sources.fairytale import ENDING, question_files
from qgbench.io.archives import fits, unpack, unpacked_folder
from qgbench.io.download import DownloadError, download
from qgbench.io.files import StrPath, home
from qgbench.io.shards import in_order, is_shard
from qgbench.store.prepared import Split

log = logging.getLogger(__name__)


class SourceFiles:
    """The files of each of a recipe's sources, found when they are first asked for.

    Each of `given` is a file, a folder, a zip archive, or `NAME=PATH` for the source NAME.
    """

    def __init__(self, recipe: Recipe, given: StrPath | Iterable[StrPath] = ()) -> None:
        self.recipe = recipe
        self.found: dict[str, list[Path]] = {}
        self._given: list[Path] = []
        for item in listed(given):
            name, path = _name_and_path(item)
            if name is None:
                self._add_unnamed(_existing(path))
            elif name in recipe.sources:
                files = _pick(recipe.sources[name], [_existing(path)]) or [path]
                self.found.setdefault(name, []).extend(files)
            else:
                raise unknown_name("source", name, recipe.sources)

    def files(self, name: str) -> list[Path]:
        """List a source's files, or its folder of shards. Only an optional one may have none."""
        source = self.recipe.sources[name]
        if name not in self.found:
            self.found[name] = _pick(source, self._given) or self._fetch(name, source)
        files = self.found[name]
        # A source that is looked for by name stands for a whole published set.
        if source.names and files and all(map(is_shard, files)):
            return in_order(files)
        return files

    def used_by(self, split: Split) -> list[str]:
        return [name for name in split.sources if self.files(name)]

    def is_official(self, name: str, path: Path, checksum: str) -> bool | None:
        """Whether a file is the published one. None where the recipe has no checksum for it."""
        source = self.recipe.sources[name]
        if source.sha256 and _download_name(source).endswith(".zip"):
            return unpacked_folder(source.sha256) in path.parents or None
        return source.sha256 == checksum if source.sha256 else None

    def _add_unnamed(self, path: Path) -> None:
        sources = self.recipe.sources
        if not any(_pick(source, [path]) for source in sources.values()):
            expected = [source.names[0] for source in sources.values() if source.names]
            raise QGBenchError(
                f"--source {path} has no file that '{self.recipe.name}' looks for "
                f"({', '.join(expected) or 'none by name'}). To use a file of another name, "
                f"write --source NAME=PATH, with NAME one of: {', '.join(sources)}."
            )
        self._given.append(path)

    def _fetch(self, name: str, source: Source) -> list[Path]:
        if source.path:
            path = _existing(source.path)
            stories = question_files(path) if path.is_dir() else []
            return stories or [path]
        if not source.url:
            if source.optional:
                return []
            raise QGBenchError(
                f"The source '{name}' has no path or url. Pass --source {name}=PATH."
            )
        target = _download_path(source)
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
                f"{error}\nFetch {target.name} another way, and pass it or its folder with "
                f"--source. {self.recipe.without_download}".rstrip()
            ) from None
        if target.suffix != ".zip":
            return [target]
        files = _pick(source, [target])
        if not files and not source.optional:
            raise QGBenchError(f"{target} holds no {some(source.names)}. Pass it with --source.")
        return files

    def _was_downloaded(self, name: str | None) -> bool:
        if not name or not self.files(name):
            return False
        source = self.recipe.sources[name]
        return _download_path(source).exists() and not _pick(source, self._given)


def sources_for(data: str, given: Sequence[StrPath]) -> list[str]:
    """Where one list serves several data sets, leave out what is only for another recipe."""
    items = [str(item) for item in given]
    if not is_bundled(data):
        return items
    return [
        item
        for item in items
        if _is_for(data, item) or not any(_is_for(other, item) for other in bundled_names())
    ]


def _is_for(recipe: str, item: str) -> bool:
    sources = load_recipe(recipe).sources
    name, path = _name_and_path(item)
    if name is not None:
        return name in sources
    return any(
        _matches(_existing(path), pattern, source)
        for source in sources.values()
        for pattern in source.names
    )


def _name_and_path(item: StrPath) -> tuple[str | None, Path]:
    """Split NAME=PATH, unless that is the name of a file."""
    name, equals, path = str(item).partition("=")
    if equals and not Path(item).exists():
        return name, Path(path)
    return None, Path(item)


def _pick(source: Source, places: Sequence[Path]) -> list[Path]:
    """Find the files that match the first of a source's patterns to match any."""
    for pattern in source.names:
        # The same file, plain and gzipped, counts once.
        distinct: dict[tuple[Path, str], Path] = {}
        for place in places:
            for file in _matches(place, pattern, source):
                distinct.setdefault((file.parent.resolve(), _plain(file)), file)
        files = sorted(distinct.values())
        if not files:
            continue
        in_one_folder = len({file.parent for file in files}) == 1
        is_one_set = in_one_folder and (source.several or all(map(is_shard, files)))
        if len(files) > 1 and not (is_one_set or pattern.endswith(ENDING)):
            raise QGBenchError(
                f"Several files match {pattern}: {some(files)}. Give only one to --source."
            )
        return files
    return []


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
    """List the files of a place that fit. In a folder, only the source's own archive is opened."""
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
