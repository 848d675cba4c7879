"""Tell which language a set of texts is in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.text.language import ENGLISH, LANGUAGES, OTHER, Language

_MOST_TEXTS = 200
_MOST_CHARACTERS = 500  # of each text
_CONFIDENCE = 0.6  # below it, names and keywords in Latin letters pass for any language
_ENGLISH_WORD = re.compile(
    r"\b(?:the|what|which|who|whom|whose|when|where|why|how|did|does|and|with|that|from)\b",
    re.IGNORECASE,
)
# The identifier's varieties that are scored as one of our languages.
_VARIETIES = {"wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "grc": "el", "pcm": "en"}
# The identifier divides its confidence among such close kin, none of which qgbench lists.
_KIN = [{"id", "ms"}, {"bs", "hr", "sr"}, {"da", "nn", "no"}, {"cs", "sk"}]
_NO_LANGUAGE = "zxx"


def identify_language(texts: Sequence[str], what: str = "texts") -> Language:
    """Give the language of most of the texts, which is English unless it is plainly another.

    A language that qgbench doesn't list is `OTHER`. A mixture is refused, with `what` naming the
    texts in the message. At most 200 texts are read, evenly spaced.
    """
    step = len(texts) // _MOST_TEXTS + 1
    sample = [text[:_MOST_CHARACTERS] for text in texts[::step] if any(map(str.isalpha, text))]
    # Loading the identifier takes a second, which plain English need not wait for.
    if sum(map(_is_plainly_english, sample)) >= 0.8 * len(sample):
        return ENGLISH
    votes = Counter(filter(None, map(_language_of_one, sample)))
    if votes.total() < len(sample) / 3:
        return ENGLISH
    (commonest, _), *others = votes.most_common()
    for other, count in others:
        if count >= max(3, votes.total() / 4):
            raise QGBenchError(
                f"The {what} are in more than one language: {commonest.name} and {other.name}. "
                "Give each language a file of its own, or name one for all with --language."
            )
    return commonest


def _is_plainly_english(text: str) -> bool:
    return bool(_ENGLISH_WORD.search(text)) and _is_in_latin_letters(text)


def _is_in_latin_letters(text: str) -> bool:
    if text.isascii():
        return True
    letters = list(filter(str.isalpha, text))
    latin = sum(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    return latin > 0.7 * len(letters)


def _language_of_one(text: str) -> Language | None:
    ranked = _identifier().rank(text)
    code = ranked[0][0]
    kin = next((codes for codes in _KIN if code in codes), {code})
    confidence = sum(share for other, share in ranked if other in kin)
    if code == _NO_LANGUAGE or (confidence < _CONFIDENCE and _is_in_latin_letters(text)):
        return ENGLISH if _is_plainly_english(text) else None
    return LANGUAGES.get(_VARIETIES.get(code, code), OTHER)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
