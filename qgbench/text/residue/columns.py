"""Residue that one question might hold by right, and that only a whole file gives away."""

import re
from collections import Counter
from collections.abc import Sequence

from qgbench.text.question_marks import ends_as_question
from qgbench.text.residue.vocabulary import ANSWER

_FEWEST_ROWS = 3  # that can show a habit

_COLUMNS = re.compile(r"\S *+\t\s*+\S")
_ID = re.compile(r"[\[(]?(?=[A-Za-z_.#@-]*+\d)([A-Za-z\d_.#@-]++)(?:\s*+[,:;|)\]]\s*+|\s++)")
_PREFIX = re.compile(r"(?:\w{1,20}(?: \w{1,20})? ?:|[-*•]) +(?=\S)")
_ANSWER_AFTER = re.compile(rf"(?s)([?？]) ?\**+(?:{ANSWER}|a)\** ?[:：].*", re.IGNORECASE)
# The endings that word transformation writes as tokens are a model's own errors.
_WORD_PIECE = re.compile(r" ##(?!(?:ing|vs|edp?|ns|[jv]er|[jv]est)\b)\w")
_PIECE_MARK = re.compile(r" ##(?=\w)")


def has_columns(texts: Sequence[str]) -> bool:
    """Whether most rows have cells parted by tabs."""
    tabbed = sum(1 for text in texts if "\t" in text and _COLUMNS.search(text))
    return tabbed > _filled(texts) / 2


def without_ids(texts: Sequence[str]) -> Sequence[str]:
    """Remove a leading id or number, if nearly every row has one and they differ."""
    ids = [_ID.match(text) for text in texts]
    distinct = {found[1] for found in ids if found}
    if len(distinct) < _FEWEST_ROWS or len(distinct) <= 0.8 * _filled(texts):
        return texts
    # Before a mere space, it may be the first word of a query such as "401k limits".
    is_marked = any(found and found[0].rstrip()[-1] in ".,:;|)]" for found in ids)
    if not is_marked and sum(map(ends_as_question, texts)) <= _filled(texts) / 2:
        return texts
    return [text[found.end() :] if found else text for text, found in zip(texts, ids, strict=True)]


def without_shared_prefix(texts: Sequence[str]) -> Sequence[str]:
    """Remove a bullet, or a word or two before a colon, if nearly every row has the same."""
    prefixes = Counter(found[0] for found in map(_PREFIX.match, texts) if found)
    for prefix, rows in prefixes.most_common(1):
        if rows >= _FEWEST_ROWS and rows > 0.8 * _filled(texts):
            return [text.removeprefix(prefix) for text in texts]
    return texts


def without_answers(texts: Sequence[str]) -> Sequence[str]:
    """Remove "Answer: …" after the question mark, if several rows have it."""
    if len(list(filter(_ANSWER_AFTER.search, texts))) < _FEWEST_ROWS:
        return texts
    return [_ANSWER_AFTER.sub(r"\1", text) for text in texts]


def without_word_pieces(texts: Sequence[str]) -> Sequence[str]:
    """Join WordPiece's pieces into words, if any row is plainly made of them."""
    if not any(map(_WORD_PIECE.search, texts)):
        return texts
    return [_PIECE_MARK.sub("", text) for text in texts]


def without_byte_marks(texts: Sequence[str]) -> Sequence[str]:
    """Read byte-level BPE's Ġ as a space, if most rows have several. In Maltese it is a letter."""
    if sum(text.count("Ġ") > 1 for text in texts) <= _filled(texts) / 2:
        return texts
    return [re.sub("[ĠĊ]", " ", text.replace(" ", "")) for text in texts]


def _filled(texts: Sequence[str]) -> int:
    return sum(map(bool, texts))
