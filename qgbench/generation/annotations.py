"""The papers' annotations for one passage, and the way back from them, for use in other models."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import LABELS
from qgbench.annotate.taggers import TAGGERS, load_tagger
from qgbench.annotate.transform import TAG_OF_TYPE, interleave, restore_words
from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.data.rows import Drop, checked_row
from qgbench.text.detokenize import detokenize

_PLACEHOLDER = re.compile(rf"(?:{'|'.join(LABELS['all'])})_\d+")


@checked
def annotate_passage(
    passage: str,
    answer: str,
    answer_start: int | None = None,
    *,
    question: str | None = None,
    entities: Literal["names", "all"] = "names",
    tagger: str = "spacy",
) -> dict[str, Any]:
    """Give the columns that `prepare` gives a row, with those of the question if there is one.

    As in prepared data, they cover the sentences that hold the answer.
    """
    if entities not in LABELS:
        raise unknown_name("kind of entities", entities, LABELS)
    if tagger not in TAGGERS:
        raise unknown_name("tagger", tagger, TAGGERS)
    row = checked_row("annotate_passage()", "", "", passage, question or "?", answer, answer_start)
    if isinstance(row, Drop):
        raise QGBenchError(f"{row.fault}. Give a part of the passage, and where it starts.")
    (columns,) = annotate([row.columns()], load_tagger(tagger), LABELS[entities])
    unwanted: tuple[str, ...] = ("id", "title", "reference")
    if not question:
        unwanted += ("question",)
    return {name: value for name, value in columns.items() if not name.startswith(unwanted)}


@checked
def restore_question(
    tokens: Iterable[str],
    *,
    types: Iterable[str] | None = None,
    entities: Iterable[Mapping[str, Any]] | None = None,
) -> str:
    """Make natural text from roots and their `types`, or from placeholders and their `entities`.

    Without `types`, a type may follow its root among the tokens, as in ["win", "##ed"].
    """
    words = tokens.split() if isinstance(tokens, str) else list(tokens)
    if types is not None:
        kinds = list(types)
        if len(kinds) != len(words):
            raise QGBenchError(
                f'There are {len(kinds)} types for {len(words)} roots. Give "" for none.'
            )
        if unknown := set(kinds) - {"", *TAG_OF_TYPE}:
            raise unknown_name("type", min(unknown), TAG_OF_TYPE)
        words = interleave(words, kinds)
    names = {each["placeholder"]: each["text"] for each in (() if entities is None else entities)}
    strays = [word for word in words if _PLACEHOLDER.fullmatch(word) and word not in names]
    if strays and entities is not None:
        raise QGBenchError(
            f"The entities have no {strays[0]}. Give its passage's, or leave it out."
        )
    return detokenize([names.get(word, word) for word in restore_words(words)])
