"""The lower-cased, escaped PTB form in which English questions are scored."""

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
_OPENING_QUOTES = {'"': "``", "'": "`"}
_CLOSING_QUOTES = {'"': "''", "'": "'"}
_FRACTION_SLASH = "\u2044"

# What a model may leave behind. It counts as the one token that the model wrote.
_MARKER = re.compile(r"(</?[a-z]+>|##[a-z]+)")
_NUMBER_LABEL = re.compile(rf"(?<!\S)({'|'.join(sorted(BEFORE_NUMBER))}) \.(?= \d)")
_QUOTATION = re.compile(r'"([^"]*)"')


def normalize(text: str) -> str:
    """Tokenise, lower-case and escape a text, whatever its Unicode form.

    Normalising twice changes nothing.
    """
    if not text.isascii():
        lowered = unicodedata.normalize("NFKC", text).lower()
        text = unicodedata.normalize("NFKC", lowered).replace(_FRACTION_SLASH, "/")
    if '" ' in text:
        text = _QUOTATION.sub(_with_clear_opening, text)
    return normalize_as_written(text)


def normalize_as_written(text: str) -> str:
    """Tokenise, lower-case and escape a text, undoing nothing that a tokeniser did to it."""
    lowered = unicodedata.normalize("NFC", text.lower())
    chunks = lowered.split() if lowered.isprintable() else CHUNK.findall(lowered)
    line = " ".join(map(_normalize_chunk, chunks))
    return _NUMBER_LABEL.sub(r"\1.", line) if " . " in line else line


def _with_clear_opening(quotation: re.Match[str]) -> str:
    """Mark the first of two quotes as opening, if a tokeniser has left it between spaces."""
    before = quotation.string[quotation.start() - 1 : quotation.start()]
    stands_alone = not before.strip() and quotation[1].startswith(" ")
    return f'“{quotation[1]}"' if stands_alone else quotation[0]


@lru_cache(maxsize=1 << 17)
def _normalize_chunk(chunk: str) -> str:
    if is_plain(chunk) or _MARKER.fullmatch(chunk):
        return chunk
    if _MARKER.search(chunk):
        return " ".join(_normalize_chunk(part) for part in _MARKER.split(chunk) if part)
    tokens = split_chunk(chunk)
    if len(tokens) == 1:
        return _escape(chunk)
    # A piece may split further once it stands alone, as it would on a second pass.
    return " ".join(
        _OPENING_QUOTES[token] if _opens_quotation(tokens, place) else _normalize_chunk(token)
        for place, token in enumerate(tokens)
    )


def _opens_quotation(tokens: tuple[str, ...], place: int) -> bool:
    if tokens[place] not in _OPENING_QUOTES or place + 1 == len(tokens):
        return False
    following = tokens[place + 1][0]
    return following.isalnum() or (place == 0 and following in "$([.")


def _escape(token: str) -> str:
    if token in _CLOSING_QUOTES:
        return _CLOSING_QUOTES[token]
    if token.strip("-") == "" and len(token) > 1:
        return "--" if len(token) < 5 else token
    if token.startswith("..."):
        return "..."
    return _ESCAPES.get(token) or token.replace("’", "'")
