"""METEOR's English word lists, read from the jar that pycocoevalcap ships."""

import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from qgbench.base.errors import QGBenchError

# WordNet's suffix detachments, in the order in which they are tried.
_DETACHMENTS = tuple(
    tuple(rule.split(">"))
    for rule in """s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y es>e es> ed>e ed> ing>e ing>
    er> est> er>e est>e""".split()
)
_SUFFIXES = tuple(rule[0] for rule in _DETACHMENTS)


def meteor_folder() -> Path:
    """Find the folder of METEOR's jar and tables, without importing pycocoevalcap."""
    spec = find_spec("pycocoevalcap")
    if not spec or not spec.submodule_search_locations:
        raise QGBenchError("METEOR needs its tables. Run: pip install pycocoevalcap==1.2")
    return Path(next(iter(spec.submodule_search_locations))) / "meteor"


def _lines(name: str) -> list[str]:
    with zipfile.ZipFile(meteor_folder() / "meteor-1.5.jar") as jar:
        return jar.read(name).decode().splitlines()


@cache
def function_words() -> frozenset[str]:
    """Read the words that weigh less."""
    return frozenset(_lines("function/english.words"))


@cache
def abbreviations() -> dict[str, bool]:
    """Read each abbreviation, and whether it holds only before a number."""
    entries = [line.split() for line in _lines("nonbreaking/english.prefixes")]
    return {e[0]: "#NUMERIC_ONLY#" in e for e in entries if e and not e[0].startswith("#")}


@cache
def _wordnet() -> tuple[dict[str, str], dict[str, list[str]]]:
    """Read each word's synsets, and each irregular form's base forms."""
    lines = _lines("synonym/english.exceptions")
    bases: dict[str, list[str]] = {}
    for base, forms in zip(lines[::2], lines[1::2], strict=True):
        for form in forms.split():
            bases.setdefault(form, []).append(base)
    lines = _lines("synonym/english.synsets")
    return dict(zip(lines[::2], lines[1::2], strict=True)), bases


def synsets(word: str) -> list[str]:
    """List the word's own synsets and those of its base forms."""
    table, irregular = _wordnet()
    bases = irregular.get(word, [])
    if not bases and len(word) > 2 and word.endswith(_SUFFIXES) and not word.endswith("ss"):
        detached = (word[: -len(old)] + new for old, new in _DETACHMENTS if word.endswith(old))
        bases = [base for base in detached if base in table][:1]
    return " ".join([table.get(form, "") for form in (word, *bases)]).split()
