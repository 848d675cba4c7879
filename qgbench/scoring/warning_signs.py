"""Signs that a score may not mean what its reader thinks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import contains

import numpy as np

from qgbench.annotate.entities import NAMES, NUMBERS
from qgbench.base.errors import counted, some
from qgbench.scoring.gold import Gold
from qgbench.scoring.order import order_warnings
from qgbench.scoring.residue import strip_residue
from qgbench.text.language import script_warning

_LEFTOVER = re.compile(
    rf"<(?:a|unk|mask)>|\[(?:unk|mask)\]|\b(?:{'|'.join(sorted(NAMES | NUMBERS)).lower()})_\d+\b"
)
_MARK = re.compile(r"[<\[_]")  # a quick test before the slow one
_ATTACHED_MARK = re.compile(r"\?(?<=[^\s?]\?)")


def find_warnings(
    gold: Gold, natural: Sequence[str], cleaned: Sequence[str], had_ids: bool
) -> Iterator[str]:
    def report(rows: list[int], what: str, noun: str = "prediction") -> Iterator[str]:
        if rows:
            ids = some([gold.ids[row] for row in rows])
            yield f"{counted(len(rows), noun)} {what} ({'ids' if gold.has_ids else 'lines'} {ids})."

    yield from filter(None, [gold.difference, *gold.notes])
    if gold.subset:
        yield f"Only a subset is scored: {gold.subset.split('@')[0].replace('/', ' of ')} rows."
    yield from report([row for row, text in enumerate(cleaned) if not text], "empty, scored as 0")
    marked = [(row, text) for row, text in enumerate(natural) if _MARK.search(text)]
    yield from report(
        [row for row, text in marked if _LEFTOVER.search(text.lower())],
        "with a leftover such as <unk> or PERSON_1, scored as written",
    )
    sides = {"prediction": natural}
    if gold.questions[0] and not gold.data:
        sides["reference"] = [q[0] for q in gold.questions]
    for noun, texts in sides.items():
        for name, rows in strip_residue(texts)[1].items():
            what = f"with a leftover that --strip-residue removes, scored as written: {name}"
            yield from report(rows, f"{what}, as in {texts[rows[0]][:50]!r}", noun)
    known = gold.passages or [text for texts in gold.questions for text in texts]
    foreign = script_warning(gold.language, "gold texts", known)
    yield from filter(
        None, [foreign := foreign or script_warning(gold.language, "predictions", natural)]
    )
    if not gold.questions[0]:
        return
    # XQuAD's files share their ids, also with SQuAD's dev set.
    translated = not gold.language.is_english or (gold.data or "").startswith("xquad")
    if translated and not foreign and _another_language(cleaned, gold):
        yield (
            f"The predictions lack the commonest words of the {gold.language.name} questions. Are "
            "they for another language's file, with the same ids? Check --data and --language."
        )
    lone = [
        row
        for row, q in enumerate(gold.questions)
        if len(q) > 2 and all(len(t.split()) == 1 for t in q)
    ]
    yield from report(
        lone, "with one word as each reference. If that is a list of words, join it", "row"
    )
    references = [texts[0] for texts in gold.references]
    if not gold.tokenize and (signs := tokenization_gaps(cleaned, references)):
        yield (
            f"The predictions and the references look differently tokenised: {signs}. Text is "
            "taken as it is; pass --tokenize to treat both sides alike."
        )
    if len(cleaned) >= 100 and all(map(contains, gold.references, cleaned)):
        yield "Every prediction equals its reference. Is this a file of gold questions?"
    if had_ids and not gold.has_ids:
        yield "References have no ids, so the predictions were taken in order and theirs ignored."
    if not (had_ids and gold.has_ids):
        yield from order_warnings(cleaned, references)


def _another_language(cleaned: Sequence[str], gold: Gold) -> bool:
    ours, theirs = (
        Counter(word for text in side for word in text.split() if word.isalpha())
        for side in (cleaned, (texts[0] for texts in gold.references))
    )
    if len(set(cleaned)) < 20:
        return False
    shares = (ours[w] * theirs.total() / n / (ours.total() or 1) for w, n in theirs.most_common(20))
    return sum(share > 0.1 for share in shares) < 8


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
