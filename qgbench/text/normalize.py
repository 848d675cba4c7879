"""The lower-cased, escaped PTB form in which questions are scored."""

import re
import unicodedata
from functools import lru_cache

from qgbench.text.tokens import BEFORE_NUMBER, CHUNK, is_plain, split_chunk

_ESCAPES = {
    "(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-",
    "“": "``", "”": "''", "«": "``", "»": "''", "„": "``", "‘": "`", "’": "'",
    "–": "--", "—": "--", "―": "--", "…": "...", "£": "#", "€": "$", "¢": "cents",
    "¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3",
}  # fmt: skip
_QUOTES = {'"': ("``", "''"), "'": ("`", "'")}

# What a model may leave behind. It counts as the one token that the model wrote.
_MARKER = re.compile(r"(</?[a-z]+>|##[a-z]+)")
_NUMBER_LABEL = re.compile(rf"(?<!\S)({'|'.join(sorted(BEFORE_NUMBER))}) \.(?= \d)")


def normalize(text: str) -> str:
    """Tokenise, lower-case and escape. Normalising twice changes nothing."""
    lowered = unicodedata.normalize("NFC", text.lower())
    chunks = lowered.split() if lowered.isprintable() else CHUNK.findall(lowered)
    line = " ".join(map(_normalize_chunk, chunks))
    return _NUMBER_LABEL.sub(r"\1.", line) if " . " in line else line


@lru_cache(maxsize=1 << 17)
def _normalize_chunk(chunk: str) -> str:
    if is_plain(chunk) or _MARKER.fullmatch(chunk):
        return chunk
    if _MARKER.search(chunk):
        return " ".join(_normalize_chunk(part) for part in _MARKER.split(chunk) if part)
    tokens = split_chunk(chunk)
    if len(tokens) == 1:
        return _escape(chunk, opens=False)
    # A piece may split further once it stands alone, as it would on a second pass.
    return " ".join(
        _escape(token, _opens(tokens, place)) if token in _QUOTES else _normalize_chunk(token)
        for place, token in enumerate(tokens)
    )


def _opens(tokens: tuple[str, ...], place: int) -> bool:
    following = tokens[place + 1][0] if place + 1 < len(tokens) else ""
    return following.isalnum() or (place == 0 and following in "$([.")


def _escape(token: str, opens: bool) -> str:
    if token in _QUOTES:
        return _QUOTES[token][not opens]
    if token.strip("-") == "" and len(token) > 1:
        return "--" if len(token) < 5 else token
    if token.startswith("..."):
        return "..."
    return _ESCAPES.get(token) or token.replace("’", "'")
