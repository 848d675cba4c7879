"""A paragraph's names, numbers, terms and clauses, and how well each would serve as an answer."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from qgbench.annotate.entities import NAMES
from qgbench.annotate.tagger import Tagger, Tags, Tokenized
from qgbench.generation.clauses import find_clauses
from qgbench.generation.kinds import CLAUSE_KINDS, FACT
from qgbench.generation.passages import Passage
from qgbench.text.sentences import sentence_spans
from qgbench.text.stop_words import STOP_WORDS
from qgbench.text.tokens import Span

# Log-odds of being a crowdworker's answer, from `scripts/key_phrases.py --fit` on SQuAD's train.
WEIGHTS = {
    "name": 0.7,
    "person": 0.2,
    "number": 1.7,
    "several words": 0.4,
    "capitals": 0.4,
    "long word": 0.1,
    "plural": -0.3,
    "is named": 2.0,
    "is a subject": 0.3,
    "follows a verb of being": 0.7,
    "ends a clause": 0.2,
    "goes on": -0.7,
    "ends a list": -0.7,
    "first sentence": 0.5,
    "sentence length": -0.3,
    "repeated": 0.4,
}
# Crowdworkers put a text's topic into their questions, so its weight in answers is set by hand.
TOPIC = 0.8
WHOLE = 1.0  # the merit of a clause or a table's cell, which is that of a good phrase

_VAGUE = frozenset(
    """amount area aspect case certain different end enough example fact first form group kind last
    less level little lot main many matter much new next number one part people percent period place
    point rest result role same second series several side similar sort step term third thing time
    today tomorrow type use variety various way whole yesterday year day anything everything nothing
    something someone anyone everyone other another reason order addition half""".split()
)
_NUMBER_WORD = r"two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+(?:teen|ty)|hundred"
_NUMBER = re.compile(rf"(?i)\d|\b(?:{_NUMBER_WORD}|thousand|[mb]illion)\b")
_FIXED_DATE = re.compile(r"(?i)century|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_RELATIVE = re.compile(r"(?i)\b(?:last|next|this|past|later|earlier|following|previous)\b")
_NAMED = re.compile(r"\b(?:called|termed|named|known as|referred to as) (?:(?:an?|the) )?[\"“]?$")
_TAG_LETTERS = {"NN": "N", "NNS": "N", "NNP": "N", "NNPS": "N", "JJ": "A", "FW": "N"}


class Phrase(NamedTuple):
    span: Span
    text: str
    kind: str  # an entity's label, "term", a kind of clause, or one that `drafting` gives
    plural: bool
    sentence: Span
    opens: bool = False  # its sentence, so that its capital may be no name's
    column: str = ""  # the header of a table's cell

    @property
    def answer_kind(self) -> str:
        return self.kind if self.kind in CLAUSE_KINDS else FACT

    @property
    def key(self) -> str:
        """What its mentions share, whatever their case and number."""
        return re.sub(r"(?<=[^\Ws])s\b", "", self.text.lower())


def find_phrases(paragraph: str, tagger: Tagger) -> list[Phrase]:
    """Find all that could serve as an answer or an option, in the paragraph's order."""
    sentences = sentence_spans(paragraph)
    found = []
    texts = [Tokenized.of(paragraph[start:end]) for start, end in sentences]
    for sentence, text, tags in zip(sentences, texts, tagger.tag(texts, True), strict=True):
        for first, last, kind in _candidates(text.tokens, tags):
            span = sentence[0] + text.spans[first][0], sentence[0] + text.spans[last - 1][1]
            written = paragraph[slice(*span)]
            if _is_answer(written, kind):
                plural = tags.pos[last - 1] == "NNS"
                found.append(Phrase(span, written, kind, plural, sentence, _opens(text, first)))
        for first, last, kind in find_clauses(text.tokens, tags.pos):
            span = sentence[0] + text.spans[first][0], sentence[0] + text.spans[last - 1][1]
            if not paragraph.startswith("(", span[1]):  # or it was cut inside a name like "open()"
                written = paragraph[slice(*span)]
                found.append(Phrase(span, written, kind, False, sentence, _opens(text, first)))
    return sorted(found)


def cell_phrases(row: Passage) -> list[Phrase]:
    text = row.paragraph
    return [
        Phrase(span, text[slice(*span)], "term", False, (0, len(text)), column=header)
        for header, span in row.cells()
    ]


def _opens(text: Tokenized, token: int) -> bool:
    return not token or text.tokens[token - 1] == ":"


def _candidates(tokens: Sequence[str], tags: Tags) -> Iterator[tuple[int, int, str]]:
    """Yield the entities, and the runs of adjectives and nouns that aren't just part of one."""
    letters = "".join(map(_letter, tokens, tags.pos))
    runs = [run.span() for run in re.finditer("[AN]{0,3}N(?!N)", letters)]
    for first, last, label in tags.mentions:
        if tokens[first].lower() in ("the", "a", "an"):
            first += 1
        if tokens[last - 1] in ("'s", "’s", "'", "’"):
            last -= 1
        in_longer_run = any(
            start <= first and last <= end and end - start > last - first for start, end in runs
        )
        if first >= last or (in_longer_run and label in NAMES):
            continue
        runs = [(start, end) for start, end in runs if end <= first or last <= start]
        # The tagger takes many a rare noun for a name.
        lacks_capital = tokens[last - 1].islower() or (last == 1 and not tokens[0].isupper())
        is_common_noun = lacks_capital and tags.pos[last - 1] in ("NN", "NNS")
        yield first, last, "term" if is_common_noun and label in NAMES else label
    yield from ((first, last, "term") for first, last in runs)


def _letter(token: str, tag: str) -> str:
    """Give N for a noun, A for an adjective that says something, and "-" for any other token."""
    word = token.lower()
    if word in STOP_WORDS or not token[0].isalnum():
        return "-"
    letter = _TAG_LETTERS.get(tag, "-")
    return "-" if letter == "A" and word in _VAGUE else letter


def _is_answer(text: str, kind: str) -> bool:
    """Rule out a bare ordinal, a relative date, a pronoun and a vague noun."""
    if kind == "term" or kind in NAMES:
        word = text.lower()
        is_vague = any(
            form in _VAGUE or form in STOP_WORDS for form in (word, word.removesuffix("s"))
        )
        crosses_sentences = re.search(r"\b[a-z]\. ", text)  # as in "vitamin c. Then"
        return len(text) > 2 and not (is_vague or crosses_sentences)
    is_fixed = _NUMBER.search(text) or (kind == "DATE" and _FIXED_DATE.search(text))
    return kind != "ORDINAL" and bool(is_fixed) and not _RELATIVE.search(text)


def features(paragraph: str, phrase: Phrase, times: int) -> dict[str, float]:
    """Describe a phrase for `WEIGHTS`. `times` is how often the paragraph has it."""
    start, end = phrase.span
    kind = phrase.kind
    words = phrase.text.split()
    before = paragraph[max(phrase.sentence[0], start - 30) : start]
    after = paragraph[end : end + 20]
    return {
        "name": kind in NAMES - {"NORP"},
        "person": kind == "PERSON",
        "number": kind != "term" and kind not in NAMES,
        "several words": len(words) > 1,
        "capitals": words[-1][0].isupper() and bool(before),
        "long word": max(map(len, words)) >= 9,
        "plural": phrase.plural,
        "is named": bool(_NAMED.search(before)),
        "is a subject": bool(re.match(r" (?:is|are|was|were|refers)\b", after)),
        "follows a verb of being": bool(
            re.search(r"\b(?:is|are|was|were|by) (?:(?:an?|the) )?$", before)
        ),
        "ends a clause": bool(re.match(r"[\"”]?(?:[.;]| \(|, which|$)", after)),
        "goes on": bool(re.match(r" (?:of|and|or)\b|['’]s", after)),
        "ends a list": before.endswith((" and ", " or ")),
        "first sentence": not phrase.sentence[0],
        "sentence length": math.log(phrase.sentence[1] - phrase.sentence[0]),
        "repeated": math.log(times),
    }


def ranked(
    paragraph: str, phrases: Sequence[Phrase], spread: Mapping[str, int]
) -> dict[Phrase, float]:
    """Give the distinct phrases with their merits, the best first and each at its best place.

    `spread` counts them in the document.
    """
    times = Counter(phrase.key for phrase in phrases)

    def merit(phrase: Phrase) -> float:
        if phrase.column or phrase.answer_kind != FACT:
            return WHOLE
        own = features(paragraph, phrase, times[phrase.key])
        topic = math.log(min(spread.get(phrase.key, 1), 4)) if phrase.kind == "term" else 0
        return sum(WEIGHTS[name] * value for name, value in own.items()) + TOPIC * topic

    merits = {phrase: merit(phrase) for phrase in phrases}
    best: dict[str, Phrase] = {}
    for phrase in sorted(merits, key=merits.__getitem__, reverse=True):
        best.setdefault(phrase.key, phrase)
    return {phrase: merits[phrase] for phrase in best.values()}
