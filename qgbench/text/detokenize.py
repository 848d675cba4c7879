"""Turn PTB tokens back into natural text."""

import re
from collections.abc import Sequence

from qgbench.text.normalize import normalize

_JOINS_LEFT = re.compile(r"[?!？]+|[.,;:%)\]}”’»]|''|n['’]t|['’](?:s|m|d|re|ve|ll)", re.IGNORECASE)
_JOINS_RIGHT = re.compile(r"[(\[{“‘«#£€¥¿¡]|``|[A-Za-z]{0,2}\$")
_BRACKETS = {
    "-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}",
}  # fmt: skip
_STRAIGHT_QUOTES = ('"', "'")


def detokenize(tokens: Sequence[str]) -> str:
    """Join tokens as people write them, except where that would change how they tokenise."""
    chunks: list[str] = []
    open_quotes: set[str] = set()
    joins_next = False
    for place, token in enumerate(tokens):
        opens = closes = False
        if token in _STRAIGHT_QUOTES:
            # A lone apostrophe is a possessive; one with a partner opens a quotation.
            opens = token not in open_quotes and (token == '"' or "'" in tokens[place + 1 :])
            closes = not opens
            if opens:
                open_quotes.add(token)
            else:
                open_quotes.discard(token)
        joins = joins_next or closes or _JOINS_LEFT.fullmatch(token)
        if chunks and joins and _stays_apart(chunks[-1], token):
            chunks[-1] += token
        else:
            chunks.append(token)
        joins_next = opens or bool(_JOINS_RIGHT.fullmatch(token))
    return " ".join(chunks)


def unescape(tokens: Sequence[str]) -> list[str]:
    """Give back the brackets and quotes that the Penn Treebank's conventions replace."""
    plain = {**_BRACKETS, "``": '"', "''": '"', "`": "'"}
    return [plain.get(token.lower(), token) for token in tokens]


def _stays_apart(left: str, right: str) -> bool:
    """Whether two pieces are still as many tokens once they are written together."""
    return normalize(left + right).count(" ") == normalize(f"{left} {right}").count(" ")
