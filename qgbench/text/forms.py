"""Tell how a file's questions were tokenised, and undo it.

Each function takes all the questions of one side, since a single question seldom shows its form.
"""

import re
import unicodedata
from collections.abc import Sequence

from qgbench.text.detokenize import detokenize, unescape
from qgbench.text.language import Language
from qgbench.text.rejoin import rejoin_english, rejoin_marks

# BERT's tokeniser parts every mark from its word. Its decoder puts back only some of them.
_SPLIT_WORD = re.compile(
    r"[^\W\d] - \w|\w - [^\W\d]|\w ['’] (?:s|t|d|m|re|ve|ll)\b|\b[dl] ['’] \w"
    r"|\d ?, \d{3}\b|\d \. \d|\b[^\W\d] \. [^\W\d] \."
)
# These two start at the mark and look back from it, which is several times as fast.
_WHOLE_WORD = re.compile(r"[-.,](?:(?<=\w-)\w|(?<=\d[.,])\d)")
_ATTACHED_MARK = re.compile(r"[,?](?:(?<=[^\W\d]{2}.)(?!\S)|(?<=\d\?))")
_DETACHED_MARK = re.compile(r" (?:[,.?？]|'s|n't|''|-rrb-)(?!\S)", re.IGNORECASE)
_UNSPACED = "[\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef]"
_SPACE_IN_UNSPACED_SCRIPT = re.compile(f"(?<={_UNSPACED}) | (?={_UNSPACED})")


def mended(texts: Sequence[str], language: Language) -> list[str]:
    """Compose accents, and put together the words that BERT's tokeniser took apart."""
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    if not _is_split_at_every_mark(composed):
        return composed
    rejoin = rejoin_english if language.is_english else rejoin_marks
    return [rejoin(" ".join(text.split())) for text in composed]


def is_tokenised(texts: Sequence[str], language: Language) -> bool:
    """Whether the texts are lower-case English tokens, as the papers' scripts take them.

    Other languages have no such custom, so their text is always tokenised for scoring.
    """
    if not language.is_english or any(text != text.lower() for text in texts):
        return False
    # A tokeniser slips on a few rows in a thousand.
    return _rows_with(_ATTACHED_MARK, texts) <= len(texts) / 200 and _has_detached_marks(texts)


def has_lost_case(texts: Sequence[str]) -> bool:
    """Whether the texts are in lower case, bar a stray row, in a script that has capitals."""
    lower = sum(map(str.islower, texts))
    with_capitals = sum(text != text.lower() for text in texts)
    return lower > len(texts) / 2 and with_capitals <= len(texts) / 50


def natural(texts: Sequence[str], language: Language) -> list[str]:
    """Give the texts as people write them: detokenised if they are tokens, else as they are."""
    # French puts a space before a question mark.
    if language.code == "fr" or not _has_detached_marks(texts):
        return list(texts)
    joined = [detokenize(unescape(text.split())) for text in texts]
    if language.is_spaced:
        return joined
    return [_SPACE_IN_UNSPACED_SCRIPT.sub("", text) for text in joined]


def _is_split_at_every_mark(texts: Sequence[str]) -> bool:
    """Whether words are split at their marks, and next to none is whole."""
    whole = _rows_with(_WHOLE_WORD, texts)
    if whole > len(texts) / 200:
        return False
    split = _rows_with(_SPLIT_WORD, texts)
    # In natural text, a dash or a list of numbers looks the same now and then.
    fewest = 1 if _has_detached_marks(texts) else 2
    return split >= max(fewest, 10 * whole)


def _has_detached_marks(texts: Sequence[str]) -> bool:
    return _rows_with(_DETACHED_MARK, texts) > _rows_with(_ATTACHED_MARK, texts)


def _rows_with(pattern: re.Pattern[str], texts: Sequence[str]) -> int:
    return len(list(filter(pattern.search, texts)))
