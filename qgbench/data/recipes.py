"""A recipe: where a data set's files come from, and how they become splits."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from os.path import expanduser  # unlike Path's, it leaves "~nobody" as it is
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Len

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.validation import Natural, build, require
from qgbench.data.sources.fairytale import question_files
from qgbench.io.files import StrPath, bundled
from qgbench.io.toml import read_toml
from qgbench.text.language import LANGUAGES, language_of

SPLITS = ("train", "dev", "test")
ALIASES = {"squad-du": "squad"}
ROLES = ("id", "title", "context", "question", "answer", "answer_start", "split")
_DEFAULT_SHARES = {"train": (0.0, 0.8), "dev": (0.8, 0.9), "test": (0.9, 1.0)}


@dataclass(frozen=True)
class Source:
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


@dataclass(frozen=True)
class Split:
    source: str
    articles: Annotated[tuple[Natural, ...], Len(1, 2)] | None = None  # [first] or [first, end]
    half: Literal[0, 1] | None = None  # by a hash of the id
    documents: tuple[float, float] | None = None  # a range of shares, such as [0.8, 0.9]
    zhou_lines: str | None = None  # a source of Zhou's lines, to be traced back to `source`
    zhou_ids: str | None = None  # a source with each of those lines' SQuAD id
    named: bool = False  # the rows that the source itself puts in this split
    rows: int | None = None
    fingerprint: str | None = None

    @property
    def sources(self) -> list[str]:
        return [name for name in (self.zhou_lines, self.zhou_ids, self.source) if name]

    def __post_init__(self) -> None:
        unset = (
            self.articles,
            self.half,
            self.documents,
            self.zhou_lines,
            self.named or None,
        ).count(None)
        low, high = self.documents or (0, 1)
        require(
            (unset >= 4, "articles, half, documents, named and zhou_lines exclude each other."),
            (0 <= low < high <= 1, "documents is a range within 0 to 1, such as [0.8, 0.9]."),
        )


@dataclass(frozen=True, kw_only=True)
class Rules:
    """A recipe without its sources, whose paths say nothing about the data."""

    name: str
    splits: Annotated[dict[str, Split], Len(1)]
    description: str = ""
    terms: str = ""  # shown before a download
    without_download: str = ""  # advice for when a download fails
    notes: tuple[str, ...] = ()  # traps that users should hear of
    columns: dict[str, str] = field(default_factory=dict)
    entities: Literal["names", "all"] = "names"
    answer_match: Literal["exact", "fuzzy"] = "exact"
    # Answers that aren't a span of their text. By default MS MARCO's are dropped, and others kept.
    non_spans: Literal["keep", "drop"] | None = None
    keyword_queries: bool = False  # a question with no interrogative word is "other", not yes/no
    language: str = "en"
    seed: int = 0
    one_file: bool = False  # it was made up for a data file, so a split may come out empty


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
    """A bundled recipe's name, a recipe's TOML file, or a data file to be split by document."""
    path, columns = Path(recipe), dict(columns or {})
    if is_bundled(name := canonical_name(str(recipe))):
        found = _from_toml(bundled("recipes") / f"{name}.toml")
    elif not path.exists():
        if path.suffix or path.name != name:
            raise QGBenchError(f"{path}: No such file. Check the path.")
        raise unknown_name("recipe", name, bundled_names())
    else:
        found = _from_toml(path) if path.suffix.lower() == ".toml" else _from_data(path, columns)
        if is_bundled(found.name):  # it must not pass for the bundled one
            found = replace(found, name=f"my-{found.name}")
    if "split" in columns and not any(split.named for split in found.splits.values()):
        raise QGBenchError(
            f"{recipe} has its own splits. Give --column split=NAME with a data file."
        )
    return overridden(found, columns=found.columns | columns) if columns else found


def in_language(recipe: Recipe, code: str | None) -> Recipe:
    """A data file is in whatever language its user says. A bundled recipe knows its own."""
    if code and is_bundled(recipe.name):
        require_language(recipe, code)
    return replace(recipe, language=language_of(code).code) if code else recipe


def require_language(rules: Rules, code: str) -> None:
    if language_of(code).code != rules.language:
        raise QGBenchError(
            f"{rules.name} is in {LANGUAGES[rules.language].name}. Leave out --language, or "
            f"prepare its file with --language {code}."
        )


def overridden(recipe: Recipe, **options: object) -> Recipe:
    chosen = {name: value for name, value in options.items() if value is not None}
    return build(Recipe, asdict(recipe) | chosen, "The options")


def _from_toml(path: Path) -> Recipe:
    recipe = build(Recipe, {"name": name_of(path)} | read_toml(path, bundled("recipes")), str(path))
    sources = {
        name: replace(source, path=source.path and str(path.parent / expanduser(source.path)))  # noqa: PTH111
        for name, source in recipe.sources.items()
    }
    return replace(recipe, sources=sources)


def _from_data(path: Path, columns: Mapping[str, str]) -> Recipe:
    stories = question_files(path)
    if path.is_dir() and not stories:
        raise QGBenchError(
            f"{path} is a folder. Name a recipe or a data file, as in: "
            f"qgbench prepare squad --source {path}"
        )
    splits = {name: Split("data", documents=shares) for name, shares in _DEFAULT_SHARES.items()}
    if "split" in columns or (
        len(stories) > 1 and all(split_named(s.parent.name) for s in stories)
    ):
        splits = {name: Split("data", named=True) for name in SPLITS}
    sources = {"data": Source(path=str(path))}
    return Recipe(
        name=name_of(path), sources=sources, splits=splits, non_spans="keep", one_file=True
    )


def split_named(name: str | None) -> str | None:
    """Ours for a source's name of a split."""
    spellings = {
        "train": "train(ing)?",
        "dev": "dev(elopment)?|val(id(ation)?)?",
        "test": "test(ing)?",
    }
    return next((k for k, v in spellings.items() if re.fullmatch(v, (name or "").lower())), None)


def name_of(path: Path) -> str:
    return (
        re.sub(r"[^\w.-]+", "-", Path(path.absolute().name.removesuffix(".gz")).stem).strip(".-")
        or "data"
    )
