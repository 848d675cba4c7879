"""Protocols: which rows share their references, and whose prediction stands for them."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.scoring.gold import Gold
from qgbench.store.signature import SETS

# What each protocol does, and who uses it.
PROTOCOLS = {
    "row": "Every prediction is scored against its own gold question, as by Zhou et al. and in "
    "nlg-eval.",
    "paragraph-answer": "Rows with the same paragraph and answer pool their gold questions, and "
    "the last prediction is scored, as by UniLM and ProphetNet.",
    "sentence-last": "Rows on the same sentence pool their gold questions, and the last prediction "
    "is scored, as by Du et al. and in the code of ASs2s.",
    "sentence-first": "Rows on the same sentence pool their gold questions, and the first "
    "prediction is scored, as in lmqg and QG-Bench.",
}
# Of the protocol `set`, which has a package of its own.
SETS_MEANING = (
    "The system chooses its own answers, and each paragraph's pairs are scored together, as in "
    "lmqg. A repeated pair is scored once."
)


class Group(NamedTuple):
    kept: int  # the row whose prediction is scored
    rows: tuple[int, ...]


def choose_protocols(names: Sequence[str], gold: Gold) -> list[str]:
    """List the protocols that `names` ask for, and refuse one that the rows don't allow."""
    if not names:
        return ["row", "sentence-last"] if gold.passages and gold.has_references else ["row"]
    for name in names:
        if name not in (*PROTOCOLS, "all"):
            raise unknown_name("protocol", name, (*PROTOCOLS, SETS, "all"))
        if obstacle := _obstacle(name, gold):
            raise QGBenchError(f"The protocol {name} {obstacle}.")
    if "all" in names:
        return [name for name in PROTOCOLS if not _obstacle(name, gold)]
    return list(dict.fromkeys(names))


def group_rows(protocol: str, gold: Gold) -> list[Group]:
    """Group the rows as a protocol does, in data set order."""
    groups: dict[Hashable, list[int]] = {}
    for row, key in enumerate(_keys(protocol, gold)):
        groups.setdefault(key, []).append(row)
    kept = 0 if protocol == "sentence-first" else -1
    return [Group(rows[kept], tuple(rows)) for rows in groups.values()]


def _obstacle(protocol: str, gold: Gold) -> str | None:
    if protocol == "paragraph-answer" and not (gold.paragraphs and gold.answers):
        return "needs a data set's paragraphs and answers. Use --data instead of --references"
    if protocol.startswith("sentence") and not gold.passages:
        return "groups rows by their sentence. Give the sentences with --sources"
    return None


def _keys(protocol: str, gold: Gold) -> Sequence[Hashable]:
    if protocol == "row":
        return range(len(gold.ids))
    if protocol == "paragraph-answer":
        lower = cache(str.lower)  # many rows share a paragraph
        pairs = zip(gold.paragraphs or (), gold.answers or (), strict=True)
        return [(lower(paragraph), answer.lower()) for paragraph, answer in pairs]
    return list(map(gold.own_scored_form, gold.passages or ()))
