"""Penn Treebank tokens with offsets, following CoreNLP's conventions.

A token is always a slice of the text. No rule looks at case or past white space, except for
"no. 5" and its like, so each space-delimited chunk is split once and remembered.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

Span = tuple[int, int]

TITLES = frozenset(
    """mr mrs ms messrs mme mlle dr drs prof st ste mt ft gen lt col maj sgt cpl capt cmdr adm brig
    gov sen rep pres rev hon fr vs cf ca approx""".split()
)
ABBREVIATIONS = TITLES | frozenset(
    """jr sr inc ltd corp co cos bros plc dept univ assn ave blvd rd sq etc al seq esq ph.d ed.d
    jan feb apr jun jul aug sep sept oct nov dec calif fla ariz conn mich minn okla tenn
    va""".split()
)
BEFORE_NUMBER = frozenset("no nos art fig figs pp op vol prop".split())
_TWO_WORDS = frozenset("cannot gonna gotta wanna".split())

# Combining marks belong to their word: Latin, Cyrillic, Hebrew, Arabic, Indic, Thai, Tibetan.
_MARKS = (
    "\u00ad\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
    "\u0e31-\u0e3a\u0e47-\u0e4e\u0f71-\u0fbc\u1dc0-\u1dff"
)
_SIGNS = "²³¹¼½¾\u2070-\u209f\u2150-\u215f"
_LETTER = rf"(?:[^\W\d_{_SIGNS}]|[{_MARKS}])"
_ALNUM = rf"(?:[^\W_{_SIGNS}]|[{_MARKS}])"
_END = rf"(?!{_ALNUM})"
_CLITIC = rf"(?:n['’]t|['’](?:s|m|d|re|ve|ll)){_END}"
_PART = rf"(?:(?:[dlo]['’](?={_ALNUM}{{2}})(?!(?:re|ve|ll){_END}))?(?:(?!n['’]t{_END}){_ALNUM})+)"
_NUMBER = r"\d+(?:[.,:]\d+)+"
_ACRONYM = rf"[a-z](?:\.[a-z])+{_END}\.?"
_TAIL = rf"(?:[-‐‑_/](?:{_ACRONYM}|{_PART}))"
_ABBREVIATION = "|".join(re.escape(word) for word in sorted(ABBREVIATIONS))

_TOKEN = re.compile(
    rf"""
      -[lr][rsc]b-
    | (?:https?://|www\.)[^\s"<>()\[\]{{}}]*[\w/]
    | {_CLITIC}
    | can(?=not{_END}) | (?:gon|wan)(?=na{_END}) | got(?=ta{_END})
    | ['’](?:n['’]|em{_END}|[2-9]0s{_END})
    | (?:{_ABBREVIATION})\.{_END}(?!\.\.)
    | {_ACRONYM}(?:-{_PART})*
    | [a-z]\.{_END}(?!\.)
    | (?:us|[achs]|au|hk|nz|nt|r)\$
    | [a-z]{{1,2}}&[a-z]{{1,2}}{_END}
    | c\+\+ | °[cf]{_END} | [bcm]['’](?!(?:re|ve|ll){_END}){_LETTER}{{2,}}
    | {_NUMBER}(?:{_LETTER}*(?:-{_PART})+)?
    | (?<!{_ALNUM})[-+]?\.\d+ | (?<!{_ALNUM})[-+]\d+(?:[.,:]\d+)*
    | {_LETTER}+[aeiouy]['’](?!(?:re|ve|ll){_END})[aeiou]{_LETTER}*
    | {_LETTER}{_ALNUM}*(?:\.{_LETTER}{_ALNUM}*)+
    | {_PART}{_TAIL}*
    | \.{{3,}} | -{{2,}} | [?!]+ | _+ | \*+ | `` | ''
    | .
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Zero-width characters and direction marks separate tokens, as spaces do.
CHUNK = re.compile(r"[^\s\x00-\x1f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]+")


@lru_cache(maxsize=1 << 17)
def split_chunk(chunk: str) -> tuple[str, ...]:
    """Split a run of characters without white space into its tokens."""
    return (chunk,) if is_plain(chunk) else tuple(_TOKEN.findall(chunk))


def is_plain(chunk: str) -> bool:
    """Whether a chunk is one token that no rule touches, which is quick to tell of most words."""
    return chunk.isascii() and chunk.isalnum() and chunk.lower() not in _TWO_WORDS


def token_spans(text: str) -> list[Span]:
    """Find where each token starts and ends."""
    spans: list[Span] = []
    for chunk in CHUNK.finditer(text):
        start = chunk.start()
        for token in split_chunk(chunk.group()):
            if token[0].isdigit() and _ends_in_number_label(text, spans):
                spans[-2:] = [(spans[-2][0], spans[-1][1])]
            spans.append((start, start + len(token)))
            start += len(token)
    return spans


def tokenize(text: str) -> list[str]:
    """Split a text into tokens, each a slice of it."""
    return [text[start:end] for start, end in token_spans(text)]


def lower(tokens: Iterable[str]) -> list[str]:
    """Lower-case each token."""
    return [token.lower() for token in tokens]


def _ends_in_number_label(text: str, spans: list[Span]) -> bool:
    """Whether the last two tokens are a label such as "No.", which is one token before a number."""
    if len(spans) < 2:
        return False
    label = text[spans[-2][0] : spans[-1][1]]
    return label[-1] == "." and label[:-1].lower() in BEFORE_NUMBER
