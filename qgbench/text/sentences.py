"""Sentence boundaries over PTB tokens, and the sentences that hold an answer."""

import re
from functools import lru_cache

from qgbench.text.tokens import ABBREVIATIONS, TITLES, Span, token_spans

_TERMINAL = re.compile(r"\.|[?!]+")
_CLOSERS = frozenset(["'", '"', "''", "’", "”", "»", ")", "]", "}"])
# After "U.S." or "Inc." only a word like these shows that a new sentence has begun.
_OPENERS = frozenset(
    """A About According Additionally After An As At But By During For From He Her Here His However
    If In It Its Last Many More Most Mr. Ms. Now On Once One Other Our She Since So Some Such That
    The Their Then There These They This Those Today We What When While With Yet You""".split()
)


@lru_cache(maxsize=64)
def sentence_spans(text: str) -> tuple[Span, ...]:
    spans = token_spans(text)
    tokens = [text[start:end] for start, end in spans]
    sentences, first, ended = [], 0, False
    for place, token in enumerate(tokens):
        if place + 1 == len(tokens):
            sentences.append((spans[first][0], spans[place][1]))
            break
        following = tokens[place + 1]
        ended = (ended and token in _CLOSERS) or _ends_sentence(token, following)
        attached = spans[place + 1][0] == spans[place][1]
        if ended and not (attached and following in _CLOSERS):
            sentences.append((spans[first][0], spans[place][1]))
            first, ended = place + 1, False
    return tuple(sentences)


def _ends_sentence(token: str, following: str) -> bool:
    if token[-1] not in ".?!":
        return False
    if _TERMINAL.fullmatch(token):
        return True
    stem = token[:-1].lower()
    may_end = stem not in TITLES and (stem in ABBREVIATIONS or stem.replace(".", "").isalpha())
    return may_end and following in _OPENERS
