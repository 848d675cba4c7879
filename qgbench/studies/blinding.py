"""One case and spacing for every question on a sheet, so that its form can't betray its system."""

import re
from collections.abc import Sequence

from qgbench.text.detokenize import detokenize, unescape
from qgbench.text.forms import mended, natural
from qgbench.text.language import Language
from qgbench.text.rejoin import rejoin_marks

_PLAIN_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’", "'"))
_SPACE_BESIDE_MARK = re.compile(r" (?=[,.;:!?%)\]؟،？])|(?<=[(\[¿¡]) ")
_SPACE_OUTSIDE_LATIN = re.compile(r"(?<![a-z0-9]) | (?![a-z0-9])")
_SPACED_QUOTATION = re.compile(r' ?" ?([^"]*?) ?"')


def in_one_form(questions: Sequence[str], language: Language) -> list[str]:
    """Write one system's questions in lower case, spaced as people write.

    Lost capitals can't be put back, so every system loses them.
    """
    whole_words = mended(questions, language)
    if language.is_english:
        # By way of the tokens, which are the same for natural and for tokenised text.
        return [detokenize(unescape(language.normalize(text).split())) for text in whole_words]
    return [_closed_up(text, language) for text in natural(whole_words, language)]


def _closed_up(question: str, language: Language) -> str:
    # Turkish has a dotless i of its own. Elsewhere, folding would respell ß and the final sigma.
    lowered = language.fold(question) if language.code == "tr" else question.lower()
    words = lowered.translate(_PLAIN_QUOTES).split()
    if not language.is_spaced:
        return _SPACE_OUTSIDE_LATIN.sub("", " ".join(words))
    text = _SPACED_QUOTATION.sub(r' "\1"', " ".join(words))
    return rejoin_marks(_SPACE_BESIDE_MARK.sub("", text)).strip()
