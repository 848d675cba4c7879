"""Porter's second English stemmer, as in Snowball 2, which is the jar's version.

Snowball 3 gives other stems, and the `snowballstemmer` package takes seven times as long.
"""

import re


def _table(rules: str) -> dict[str, str]:
    return {old: new for old, _, new in (rule.partition(">") for rule in rules.split())}


_EXCEPTIONS = _table(
    """skis>ski skies>sky dying>die lying>lie tying>tie idly>idl gently>gentl ugly>ugli early>earli
    only>onli singly>singl sky>sky news>news howe>howe atlas>atlas cosmos>cosmos bias>bias
    andes>andes"""
)
_NOT_INFLECTED = frozenset("inning outing canning herring earring proceed exceed succeed".split())
# A y that serves as a consonant is written Y meanwhile.
_CONSONANT_Y = re.compile("(^|[aeiouy])y")
_VOWEL = re.compile("[aeiouy]")
_SYLLABLE = "(?:[^aeiouy]*+[aeiouy]++.|.*)"
_REGIONS = re.compile(f"(gener|commun|arsen|{_SYLLABLE}){_SYLLABLE}")
_SHORT_SYLLABLE = re.compile("(?:[^aeiouy][aeiouy][^aeiouywxY]|^[aeiouy][^aeiouy])$")
_DOUBLES = tuple(2 * letter for letter in "bdfgmnprt")


class _Step:
    """Replaces the longest of its suffixes that a word has, if that lies late enough."""

    _ONLY_AFTER = {"ogi": ("l",), "li": tuple("cdeghkmnrt"), "ion": ("s", "t")}

    def __init__(self, rules: str) -> None:
        self._rules = _table(rules)
        self._suffixes = tuple(sorted(self._rules, key=len, reverse=True))

    def __call__(self, word: str, region: int) -> str:
        if len(word) <= region or not word.endswith(self._suffixes):
            return word
        suffix = next(filter(word.endswith, self._suffixes))
        rest = word.removesuffix(suffix)
        may_go = len(rest) >= region and rest.endswith(self._ONLY_AFTER.get(suffix, ""))
        return rest + self._rules[suffix] if may_go else word


_STEP_2 = _Step(
    """tional>tion enci>ence anci>ance abli>able entli>ent izer>ize ization>ize ational>ate
    ation>ate ator>ate alism>al aliti>al alli>al fulness>ful ousli>ous ousness>ous iveness>ive
    iviti>ive biliti>ble bli>ble ogi>og fulli>ful lessli>less li"""
)
_STEP_3 = _Step("tional>tion ational>ate alize>al icate>ic iciti>ic ical>ic ful ness ative")
_STEP_4 = _Step("al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize ion")


def stem(word: str) -> str:
    """Stem a lower-case word."""
    if word in _EXCEPTIONS or len(word) < 3:
        return _EXCEPTIONS.get(word, word)
    word = word.removeprefix("'")
    if "y" in word:
        word = _CONSONANT_Y.sub(r"\1Y", word)
    regions = _REGIONS.match(word)
    assert regions
    first, second = regions.end(1), regions.end()  # where Porter's R1 and R2 start

    word = _without_plural(word)
    if word not in _NOT_INFLECTED:
        word = _without_tense(word, first)
        if len(word) > 2 and word[-1] in "yY" and word[-2] not in "aeiouy":
            word = word[:-1] + "i"
        word = _STEP_2(word, first)
        word = _STEP_3(word, second if word.endswith("ative") else first)
        word = _STEP_4(word, second)
        word = _without_last_letter(word, first, second)
    return word.replace("Y", "y")


def _without_plural(word: str) -> str:
    if "'" in word:
        word = re.sub("'(?:s'?)?$", "", word, count=1)
    if word.endswith("sses"):
        return word[:-2]
    if word.endswith(("ied", "ies")):
        return word[:-2] if len(word) > 4 else word[:-1]
    if word.endswith("s") and not word.endswith(("us", "ss")) and _VOWEL.search(word[:-2]):
        return word[:-1]
    return word


def _without_tense(word: str, first: int) -> str:
    bare = word.removesuffix("ly")
    if bare.endswith("eed"):
        return bare[:-1] if len(bare) - 3 >= first else word
    rest = bare[:-2] if bare.endswith("ed") else bare.removesuffix("ing")
    if rest == bare or not _VOWEL.search(rest):
        return word
    if rest.endswith(_DOUBLES):
        return rest[:-1]
    is_short = len(rest) == first and _SHORT_SYLLABLE.search(rest)
    return rest + "e" if is_short or rest.endswith(("at", "bl", "iz")) else rest


def _without_last_letter(word: str, first: int, second: int) -> str:
    rest = word[:-1]
    if word.endswith(("e", "ll")) and len(rest) >= second:
        return rest
    is_silent = word.endswith("e") and len(rest) >= first and not _SHORT_SYLLABLE.search(rest)
    return rest if is_silent else word
