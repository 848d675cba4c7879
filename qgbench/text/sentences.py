"""English sentence boundaries, found over PTB tokens."""

import re
from functools import lru_cache
from itertools import pairwise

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
    """Find where each sentence starts and ends. Closing quotes and brackets stay with theirs."""
    spans = token_spans(text)
    if not spans:
        return ()
    sentences = []
    sentence_start = spans[0][0]
    ended = False
    for (start, end), (next_start, next_end) in pairwise(spans):
        token = text[start:end]
        following = text[next_start:next_end]
        ended = (ended and token in _CLOSERS) or _ends_sentence(token, following)
        closer_follows = next_start == end and following in _CLOSERS
        if ended and not closer_follows:
            sentences.append((sentence_start, end))
            sentence_start = next_start
            ended = False
    return (*sentences, (sentence_start, spans[-1][1]))


def _ends_sentence(token: str, following: str) -> bool:
    if token[-1] not in ".?!":
        return False
    if _TERMINAL.fullmatch(token):
        return True
    stem = token[:-1].lower()
    may_end = stem not in TITLES and (stem in ABBREVIATIONS or stem.replace(".", "").isalpha())
    return may_end and following in _OPENERS
