"""PTB tokens back to natural text."""

import re
from collections.abc import Sequence

from qgbench.text.normalize import normalize

_JOINS_LEFT = re.compile(r"[?!]+|[.,;:%)\]}”’»]|''|n['’]t|['’](?:s|m|d|re|ve|ll)", re.IGNORECASE)
_JOINS_RIGHT = re.compile(r"[(\[{“‘«#£€¥]|``|[A-Za-z]{0,2}\$")


def detokenize(tokens: Sequence[str]) -> str:
    """Join tokens as people write them, except where that would change how they tokenise."""
    chunks: list[str] = []
    open_quotes: set[str] = set()
    joins_next = False
    for place, token in enumerate(tokens):
        quote = token in ('"', "'")
        # A lone apostrophe is a possessive; one with a partner opens a quotation.
        opens = quote and token not in open_quotes and (token == '"' or "'" in tokens[place + 1 :])
        if quote:
            open_quotes = open_quotes | {token} if opens else open_quotes - {token}
        joins = joins_next or (quote and not opens) or _JOINS_LEFT.fullmatch(token)
        if chunks and joins and _stays_apart(chunks[-1], token):
            chunks[-1] += token
        else:
            chunks.append(token)
        joins_next = opens or bool(_JOINS_RIGHT.fullmatch(token))
    return " ".join(chunks)


def _stays_apart(left: str, right: str) -> bool:
    return normalize(left + right).count(" ") == normalize(f"{left} {right}").count(" ")
