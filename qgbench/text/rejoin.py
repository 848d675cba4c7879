"""PTB tokens from words and single marks, which is all that WordPiece keeps of a text."""

import re
from collections.abc import Mapping, Sequence

from qgbench.text.tokens import ABBREVIATIONS

_ABBREVIATION = "|".join(sorted(word for word in ABBREVIATIONS if word.isalpha()))
# What each of these matches is written without its spaces.
_TOGETHER = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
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
]


def rejoin(parts: Sequence[str], known: Mapping[tuple[str, ...], str]) -> list[str]:
    """`known` gives the passage's own tokens by their parts. Rules settle the others."""
    longest, joined, place = max(map(len, known), default=0), [], 0
    while place < len(parts):
        sizes = range(min(longest, len(parts) - place), 1, -1)
        size = next((n for n in sizes if tuple(parts[place : place + n]) in known), 1)
        joined.append(known[tuple(parts[place : place + size])] if size > 1 else parts[place])
        place += size
    text = " ".join(joined)
    for rule in _TOGETHER:
        text = rule.sub(lambda match: match.group().replace(" ", ""), text)
    return text.split()
