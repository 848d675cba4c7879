"""How likely an answer is to give a question worth keeping, judged before any model runs."""

import re

from qgbench.generation.kinds import FACT
from qgbench.generation.passages import Passage
from qgbench.generation.phrases import Phrase
from qgbench.generation.question import gives_away

_LEANS_BACK = re.compile(
    r"(?i)^(?:\w+, |but |and |so |then )?(?:it|its|they|their|he|his|she|her|this|that|these|those"
    r"|such|here|there|both|another|otherwise)\b"
)
_ASIDE = re.compile(
    r"(?i)\b(?:for (?:example|instance)|e\.g\.|suppose|see|above|below|following|section|chapter"
    r"|figure|table|page|copyright|(?-i:I)|we|our|let['’]s)\b|[?!:]\W*$"
)
_PRONOUN = re.compile(r"(?i)\b(?:this|these|those|them|him|I|me|we)\b")
_MARKUP = re.compile(r"[{}<>=|\\_$#@*\[\]]|://|\(\)")
_LISTED_BEFORE = re.compile(r"(?:\b(?:and|or|such as|including|like)|\w,)(?: an?| the)? [\"“]?$")
_LISTED_AFTER = re.compile(r"[\"”]?(?:,? (?:and|or)\b|, (?:[\w-]+ ){0,2}[\w-]+(?:,| and| or)|/)")
_UNFINISHED = re.compile(r" of\b|['’]s|[-/(]| \d")
CLEAR_KINDS = ("PERSON", "GPE", "DATE", "QUANTITY", "MONEY", "PERCENT", "name country")
_USUAL_WORDS = range(9, 33)  # in a sentence that says one thing, and says it whole


def promise(passage: Passage, phrase: Phrase, merit: float) -> float:
    """Lower an answer's merit for each sign that its question would be unclear, or trivial."""
    text = passage.paragraph
    start, end = phrase.span
    first, last = passage.unframed(phrase.sentence) or phrase.sentence
    sentence = text[first:last]
    if phrase.column:
        return merit - _cell_faults(passage, phrase)
    before = text[first:start]
    after = text[end:last]
    words = len(sentence.split())
    is_fact = phrase.answer_kind == FACT
    faults = [
        2.0 * bool(_LEANS_BACK.match(sentence)),
        1.5 * bool(_ASIDE.search(sentence)),
        0.5 * min(4, len(_MARKUP.findall(sentence))),
        0.1 * max(0, 3 * (_USUAL_WORDS.start - words), words - _USUAL_WORDS.stop),
        1.5 * (before.count("(") > before.count(")")),
        1.5 * bool(_PRONOUN.search(phrase.text)),
        2.0 * (words - len(phrase.text.split()) < 5 and phrase.kind != "definition"),
        # One of a list has others beside it that are just as right.
        1.5 * (is_fact and bool(_LISTED_BEFORE.search(before[-20:]) or _LISTED_AFTER.match(after))),
        1.0 * (is_fact and bool(_UNFINISHED.match(after))),
        1.0 * (phrase.kind == "CARDINAL"),
        0.7 * (is_fact and phrase.text.isalpha() and phrase.text.islower()),
        # A question can hardly avoid a word that the sentence has twice.
        1.5 * (is_fact and gives_away(before + after, phrase.text)),
        1.0 * (is_fact and gives_away(str(passage.origin.get("section", "")), phrase.text)),
        1.0 * (phrase.kind == "purpose" and phrase.opens),  # which models seldom turn into "why"
        -0.7 * (phrase.kind in CLEAR_KINDS),
    ]
    return min(merit, 1.5) - sum(faults)


def _cell_faults(row: Passage, cell: Phrase) -> float:
    """A row says most in its first cell and its longest, and each is asked for by the other."""
    first, *others = [span for _, span in row.cells()]
    longest = max(others, key=lambda span: span[1] - span[0])
    texts = [row.paragraph[slice(*span)] for span in (first, longest)]
    return (
        1.0 * (cell.span not in (first, longest))
        + 1.0 * any(_ASIDE.search(text) or _PRONOUN.search(text) for text in texts)
        + 0.5 * min(4, len(_MARKUP.findall(" ".join([*texts, cell.text]))))
        + 0.1 * max(0, len(texts[1].split()) - 12)
    )
