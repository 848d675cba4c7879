"""Protocols: which rows share their references, and whose prediction stands for them."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.scoring.gold import Gold

PROTOCOLS = ("row", "paragraph-answer", "sentence-last", "sentence-first")


class Group(NamedTuple):
    kept: int  # the row whose prediction is scored
    rows: Sequence[int]


def choose_protocols(names: Sequence[str] | None, gold: Gold) -> list[str]:
    if not names:
        return ["row", "sentence-last"] if gold.passages and gold.questions[0] else ["row"]
    for name in names:
        if name not in (*PROTOCOLS, "all"):
            raise unknown_name("protocol", name, (*PROTOCOLS, "all"))
    possible = [name for name in PROTOCOLS if _missing(name, gold) is None]
    for name in names:
        if name != "all" and name not in possible:
            raise QGBenchError(f"The protocol {name} {_missing(name, gold)}.")
    return possible if "all" in names else list(dict.fromkeys(names))


def _missing(protocol: str, gold: Gold) -> str | None:
    if protocol == "paragraph-answer" and not gold.paragraphs:
        return "needs a data set's paragraphs. Use --data instead of --references"
    if protocol.startswith("sentence") and not gold.passages:
        return "groups rows by their sentence. Give the sentences with --sources"
    return None


def group_rows(protocol: str, gold: Gold) -> list[Group]:
    groups: dict[Hashable, list[int]] = {}
    for row, key in enumerate(_keys(protocol, gold)):
        groups.setdefault(key, []).append(row)
    kept = 0 if protocol == "sentence-first" else -1
    return [Group(rows[kept], rows) for rows in groups.values()]


def _keys(protocol: str, gold: Gold) -> Sequence[Hashable]:
    if protocol == "row":
        return range(len(gold.ids))
    if protocol == "paragraph-answer":
        pairs = zip(gold.paragraphs or (), gold.answers or (), strict=True)
        lower = cache(str.lower)
        return [(lower(paragraph), answer.lower()) for paragraph, answer in pairs]
    return list(map(cache(gold.clean), gold.passages or ()))
