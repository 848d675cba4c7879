"""A recipe: where a data set's files come from, and how they become splits."""

import os.path
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.validation import build, require
from qgbench.data.languages import language_of_files
from qgbench.data.sources.dispatch import names_its_splits
from qgbench.data.sources.flat import ROLES
from qgbench.io.files import StrPath, bundled
from qgbench.io.toml import read_toml
from qgbench.store.prepared import MANIFEST, Rules, Split
from qgbench.text.language import LANGUAGES, language_of

SPLITS = ("train", "dev", "test")
WHOLE = "all"  # as a split's name: every row of a data file
ALIASES = {"squad-du": "squad"}
_DEFAULT_SHARES = {"train": (0.0, 0.8), "dev": (0.8, 0.9), "test": (0.9, 1.0)}


@dataclass(frozen=True)
class Source:
    """Where to find one file of a data set, or one set of files."""

    path: str | None = None
    url: str | None = None
    sha256: str | None = None
    names: tuple[str, ...] = ()  # patterns for the end of its path, the likeliest first
    several: bool = False  # it is every file that the pattern matches
    optional: bool = False  # used if given, and not downloaded for its own sake
    comes_with: str | None = None  # an optional source is downloaded when this one is

    def __post_init__(self) -> None:
        is_web = self.url is None or re.fullmatch(r"https?://[\w.:-]+/[!-~]+", self.url)
        is_sum = self.sha256 is None or re.fullmatch(r"[0-9a-f]{64}", self.sha256)
        require(
            (bool(is_web), "url must be the http:// or https:// address of a file."),
            (bool(is_sum), "sha256 must be 64 hexadecimal digits, in lower case."),
            (all(name.strip("./") for name in self.names), "names can't be empty."),
            ("\0" not in (self.path or ""), "path must be the path of a file."),
        )


@dataclass(frozen=True, kw_only=True)
class Recipe(Rules):
    sources: dict[str, Source]

    def __post_init__(self) -> None:
        used = {name for split in self.splits.values() for name in split.sources}
        used |= {source.comes_with for source in self.sources.values() if source.comes_with}
        require(
            (bool(re.fullmatch(r"\w[\w.-]*", self.name)), "name takes letters, digits, . - and _."),
            (self.language in LANGUAGES, f"language must be one of: {', '.join(LANGUAGES)}."),
            (self.splits.keys() <= {*SPLITS}, "splits are train, dev and test."),
            (used <= self.sources.keys(), f"sources lacks {sorted(used - self.sources.keys())}."),
            (
                self.columns.keys() <= {*ROLES},
                f"columns can name only {', '.join(ROLES)}, as ROLE=NAME.",
            ),
        )


def bundled_names() -> list[str]:
    return sorted(path.stem for path in bundled("recipes").glob("*.toml"))


def is_bundled(name: StrPath) -> bool:
    return canonical_name(str(name)) in bundled_names()


def canonical_name(name: str) -> str:
    return ALIASES.get(name, name)


def load_recipe(recipe: StrPath, columns: Mapping[str, str] | None = None) -> Recipe:
    """Load a bundled recipe or a TOML file, or make one up for a data file or its shards."""
    columns = dict(columns or {})
    if is_bundled(recipe):
        found = _from_toml(bundled("recipes") / f"{canonical_name(str(recipe))}.toml")
    else:
        found = _from_path(recipe, columns)
    if columns.get("split") and not any(split.named for split in found.splits.values()):
        raise QGBenchError(
            f"{recipe} has its own splits. Give --column split=NAME with a data file."
        )
    return overridden(found, columns=found.columns | columns) if columns else found


def in_language(recipe: Recipe, code: str | None) -> Recipe:
    """Set a user's data to the language that they name, or a data file to that of its text."""
    if not code and recipe.one_file:
        paths = [Path(source.path) for source in recipe.sources.values() if source.path]
        return replace(recipe, language=language_of_files(paths, recipe).code)
    if not code:
        return recipe
    if is_bundled(recipe.name):
        require_language(recipe, code)
    return replace(recipe, language=language_of(code).code)


def require_language(rules: Rules, code: str) -> None:
    """Refuse a language other than the data's."""
    if language_of(code).code != rules.language:
        raise QGBenchError(
            f"{rules.name} is in {LANGUAGES[rules.language].name}. Leave out --language, or "
            f"prepare its file with --language {code}."
        )


def overridden(recipe: Recipe, **options: object) -> Recipe:
    """Give the recipe with the options that aren't None, checked as its own values are."""
    chosen = {name: value for name, value in options.items() if value is not None}
    return build(Recipe, asdict(recipe) | chosen, "The options")


def name_of(path: Path) -> str:
    """Name a data set after its file."""
    stem = Path(path.absolute().name.removesuffix(".gz")).stem
    return re.sub(r"[^\w.-]+", "-", stem).strip(".-") or "data"


def _from_path(given: StrPath, columns: Mapping[str, str]) -> Recipe:
    path = Path(given)
    if not path.exists():
        if path.suffix or path.name != str(given):
            raise QGBenchError(f"{path}: No such file. Check the path.")
        raise unknown_name("recipe", str(given), bundled_names())
    found = _from_toml(path) if path.suffix.lower() == ".toml" else _from_data(path, columns)
    if is_bundled(found.name):  # it must not pass for the bundled one
        return replace(found, name=f"my-{found.name}")
    return found


def _from_toml(path: Path) -> Recipe:
    values = {"name": name_of(path)} | read_toml(path, bundled("recipes"))
    recipe = build(Recipe, values, str(path))
    sources = {name: _beside(path, source) for name, source in recipe.sources.items()}
    return replace(recipe, sources=sources)


def _beside(recipe_file: Path, source: Source) -> Source:
    """A source's path is relative to its recipe."""
    if not source.path:
        return source
    # Unlike Path's, this leaves "~nobody" as it is.
    expanded = os.path.expanduser(source.path)  # noqa: PTH111
    return replace(source, path=str(recipe_file.parent / expanded))


def _from_data(path: Path, columns: Mapping[str, str]) -> Recipe:
    if path.is_dir() and (path / MANIFEST).exists():
        raise QGBenchError(f"{path} is prepared already. Give the file that it was made from.")
    if names_its_splits(path, columns):
        splits = {name: Split("data", named=True) for name in SPLITS}
    else:
        splits = {name: Split("data", documents=shares) for name, shares in _DEFAULT_SHARES.items()}
    sources = {"data": Source(path=str(path))}
    return Recipe(name=name_of(path), sources=sources, splits=splits, one_file=True)
