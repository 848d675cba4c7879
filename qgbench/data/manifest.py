"""The parts of a prepared folder's manifest that are read again. docs/data.md describes it."""

from typing import Any, Literal, TypedDict

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class _Rule(TypedDict):
    source: str


class _Recipe(TypedDict):
    name: str
    notes: list[str]
    entities: Literal["names", "all"]
    keyword_queries: bool
    splits: dict[str, _Rule]


class _File(TypedDict):
    official: bool | None


_Split = TypedDict(
    "_Split",
    {
        "from": list[str],
        "rows": int,
        "dropped": dict[str, int],
        "bad_rows": list[Any],
        "fingerprint": str,
        "standard": bool | None,
        "difference": str | None,
    },
)


class Manifest(TypedDict):
    name: str
    key: str
    recipe: _Recipe
    sources: dict[str, list[_File]]
    tagger: str
    versions: dict[str, str]
    splits: dict[str, _Split]
