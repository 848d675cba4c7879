"""Whether two answers are one, as far as their spelling shows."""

import re
import unicodedata
from functools import lru_cache

from qgbench.metrics.meteor.stems import stem
from qgbench.text.stop_words import STOP_WORDS

NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""".split()
TENS = "thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_DIGITS = {
    **{word: str(value) for value, word in enumerate(NUMBER_WORDS)},
    **{word: str(10 * value) for value, word in enumerate([*TENS, "hundred"], 3)},
    **{word: str(value) for value, word in enumerate(_ORDINALS, 1)},
    **{"once": "1", "twice": "2", "dozen": "12"},
}
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_NUMBER_DRESSING = re.compile(r"(?<=\d)(?:,(?=\d{3})|(?:st|nd|rd|th)\b|\.0+\b(?!\.\d))")
_stem = lru_cache(maxsize=65_536)(stem)


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """Give a text's stems, with numbers as digits. Function words count only on their own."""
    words = [_DIGITS.get(word, word) for word in _words(text)]
    return frozenset(map(_stem, set(words) - STOP_WORDS or words))


def is_same(one: str, other: str) -> bool:
    """Tell whether one is part of the other, its initials, or the same but for its spaces."""
    return _stands_for(one, other) or _stands_for(other, one)


def _stands_for(short: str, long: str) -> bool:
    words = _words(long)
    initials = [
        "".join(word[0] for word in words if word not in left_out) for left_out in ((), STOP_WORDS)
    ]
    letters = "".join(word for word in _words(short) if word != "the")
    is_acronym = len(letters) > 1 and letters.isalpha() and letters in initials
    return stems(short) <= stems(long) or is_acronym or letters == "".join(words)


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", re.sub(r"['’]s\b", "", text.casefold()))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return _WORD.findall(_NUMBER_DRESSING.sub("", plain))
