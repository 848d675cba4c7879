"""Put together words that were split at every mark, which is all that WordPiece keeps of a text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from qgbench.text.tokens import ABBREVIATIONS


def _patterns(*sources: str) -> list[re.Pattern[str]]:
    return [re.compile(source, re.IGNORECASE) for source in sources]


_ABBREVIATION = "|".join(sorted(word for word in ABBREVIATIONS if word.isalpha()))
# What each of these matches is written without its spaces.
_PTB_TOKENS = _patterns(
    r"(?<!\S)(?:n ['’] t|['’] (?:s|m|d|re|ve|ll))(?!\S)",
    r"(?<!\S)[dlo] ['’] (?=\w\w)",
    r"(?<!\S)[a-z] \.(?: [a-z] \.)*(?!\S)",
    r"(?<!\S)[a-z](?:\.[a-z])*\. [b-hj-z](?!\S)",
    rf"(?<!\S)(?:{_ABBREVIATION}) \.(?!\S)",
    r"\d [.:] (?=\d)",
    r"(?<![\d.])\d{1,3}(?: , \d{3}(?!\d))+",
    r"(?<!\S)[a-z]{1,2} & [a-z]{1,2}(?!\S)",
    r"(?<!\S)([-.?!`'_*])(?: \1)+(?!\S)",
    r"(?<=[^\W_]|\.) [-‐‑/_] (?=[^\W_])",
    r"(?<=\w) \. (?:com|org|net|edu|gov)(?!\S)",
)
# What the decoder of BERT's tokeniser leaves apart, having moved stops and commas to the left.
_DECODED = _patterns(
    r"(?<!\S)[a-z]\.(?: [a-z]\.)+",
    r"(?<![\d.])\d{1,3}(?:, \d{3}(?!\d))+",
    r"\d\. (?=\d)",
)
_IN_ANY_LANGUAGE = _patterns(r"(?<=\w) [-‐‑/'’] (?=\w)", r"\d [.,:] (?=\d)")
_NEGATION = re.compile(r"(?<=[a-z])(n) (['’]) (t)\b", re.IGNORECASE)
_CLITIC_BEFORE_MARK = re.compile(r"(?<= ['’]) (?=(?:s|m|d|re|ve|ll)[,.?])", re.IGNORECASE)
_ESCAPE = re.compile(r"(?<!\S)- ([lr][rsc]b) -(?![^\s,.?])", re.IGNORECASE)


def rejoin(parts: Sequence[str], known: Mapping[tuple[str, ...], str]) -> list[str]:
    """Make PTB tokens of split PTB tokens.

    `known` gives the passage's own tokens by their parts. Rules settle the others.
    """
    longest = max(map(len, known), default=0)
    joined = []
    place = 0
    while place < len(parts):
        sizes = range(min(longest, len(parts) - place), 1, -1)
        size = next((n for n in sizes if tuple(parts[place : place + n]) in known), 1)
        joined.append(known[tuple(parts[place : place + size])] if size > 1 else parts[place])
        place += size
    return _closed_up(" ".join(joined), _PTB_TOKENS).split()


def rejoin_english(text: str) -> str:
    """Make whole words of English that BERT's tokeniser split, as natural text or as tokens."""
    text = _NEGATION.sub(r" \1\2\3", text)
    text = _CLITIC_BEFORE_MARK.sub("", text)
    # The hyphens of an escaped bracket must not join it to the words beside it.
    parts = _ESCAPE.split(text)
    parts[::2] = [_closed_up(part, _DECODED + _PTB_TOKENS) for part in parts[::2]]
    parts[1::2] = [f"-{name}-" for name in parts[1::2]]
    return "".join(parts)


def rejoin_marks(text: str) -> str:
    """Close up hyphens, apostrophes and numbers that BERT's tokeniser split, in any language."""
    return _closed_up(text, _IN_ANY_LANGUAGE)


def _closed_up(text: str, rules: Iterable[re.Pattern[str]]) -> str:
    for rule in rules:
        text = rule.sub(lambda match: match[0].replace(" ", ""), text)
    return text
