"""Signs that a score may not mean what its reader thinks."""

import re
from collections.abc import Iterator, Sequence
from operator import contains

import numpy as np

from qgbench.annotate.entities import NAMES, NUMBERS
from qgbench.base.errors import counted, some
from qgbench.scoring.gold import Gold

_LEFTOVER = re.compile(
    r"##[a-z]|</?(?:s|a|hl|unk|pad|eos|bos|sep|mask|extra_id_\d+)>|\[(?:unk|sep|cls|pad|mask)\]"
    rf"|\b(?:{'|'.join(sorted(NAMES | NUMBERS)).lower()})_\d+\b"
)
_MARK = re.compile(r"[#<\[_]")  # a quick test before the slow one
_ATTACHED_MARK = re.compile(r"\?(?<=[^\s?]\?)")


def find_warnings(
    gold: Gold, natural: Sequence[str], cleaned: Sequence[str], had_ids: bool
) -> Iterator[str]:
    def report(rows: list[int], what: str) -> Iterator[str]:
        if rows:
            ids = some([gold.ids[row] for row in rows])
            where = "ids" if gold.data else "lines"
            yield f"{counted(len(rows), 'prediction')} {what} ({where} {ids})."

    if gold.difference:
        yield gold.difference
    if gold.subset:
        yield f"Only a subset is scored: {gold.subset.split('@')[0].replace('/', ' of ')} rows."
    yield from report([row for row, text in enumerate(cleaned) if not text], "empty, scored as 0")
    marked = [(row, text) for row, text in enumerate(natural) if _MARK.search(text)]
    yield from report(
        [row for row, text in marked if _LEFTOVER.search(text.lower())],
        "with a leftover such as ##ed, <unk> or PERSON_1, scored as written",
    )
    references = [texts[0] for texts in gold.references]
    if not gold.tokenize and (signs := tokenization_gaps(cleaned, references)):
        yield (
            f"The predictions and the references look differently tokenised: {signs}. Text is "
            "taken as it is; pass --tokenize to treat both sides alike."
        )
    if len(cleaned) >= 100 and all(map(contains, gold.references, cleaned)):
        yield "Every prediction equals its reference. Is this a file of gold questions?"
    if had_ids and not gold.data:
        yield "References have no ids, so the predictions were taken in order and theirs ignored."
    if not (had_ids and gold.data):
        yield from _shift(cleaned, references)


def tokenization_gaps(one: Sequence[str], other: Sequence[str]) -> str:
    """How two sets of questions differ in their spacing or case, if they do."""

    def habits(texts: Sequence[str]) -> tuple[float, float]:
        attached = sum(1 for text in texts if _ATTACHED_MARK.search(text))
        asked = sum("?" in text for text in texts)
        cased = sum(text != text.lower() for text in texts)
        written = sum(map(bool, texts))
        return attached / asked if asked else np.nan, cased / written if written else np.nan

    gaps = np.abs(np.subtract(habits(one), habits(other)))
    signs = ("only one side has a space before '?'", "only one side is lower-cased")
    return " and ".join(sign for sign, gap in zip(signs, gaps, strict=True) if gap > 0.5)


def _shift(predictions: Sequence[str], references: Sequence[str]) -> Iterator[str]:
    """Looks for a line from which on the predictions share more words with a neighbouring row."""
    predicted, gold = ([set(text.split()) for text in side] for side in (predictions, references))

    def overlap(left: Sequence[set[str]], right: Sequence[set[str]]) -> np.ndarray:
        pairs = zip(left, right, strict=False)
        return np.array([len(a & b) / (len(a) + len(b) or 1) for a, b in pairs])

    own = overlap(predicted, gold)
    for side, neighbour, base in (
        ("next", overlap(predicted, gold[1:]), own[:-1]),
        ("previous", overlap(predicted[1:], gold), own[1:]),
    ):
        if len(base) < 2:
            return
        gains = (neighbour - base)[::-1]
        evidence = (gains.cumsum() / np.sqrt((gains**2).cumsum() + 1e-9))[::-1]
        plain = neighbour.mean() > 1.5 * base.mean() + 0.05
        if plain or evidence.max() > 5:
            line = 1 if plain else int(gains.cumsum()[::-1].argmax()) + 1
            yield (
                f"From about line {line:,}, the predictions fit neighbouring rows better than "
                f"their own: each is closer to the {side} row. Look for a lost or an extra line."
            )
