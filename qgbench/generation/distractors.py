"""Candidates for wrong options: the phrases of a document that have an answer's kind and form."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from qgbench.annotate.entities import NAMES, NUMBERS
from qgbench.generation.evidence import Evidence
from qgbench.generation.kinds import LONG_KINDS
from qgbench.generation.numbers import YEAR, are_of_an_age, pattern_of
from qgbench.generation.phrases import Phrase
from qgbench.generation.question import Question
from qgbench.generation.sameness import stems

SHORTLIST = 40  # phrases from the whole document, and as many from the paragraphs nearby
_NEARBY = 4  # paragraphs on either side
_KINDS = {"GPE": "place", "LOC": "place", "FAC": "place", "CARDINAL": "QUANTITY"}
_ASKS_FOR_A_PERSON = re.compile(r"(?i)\b(?:who|whom|whose|person|man|woman)\b")
_SAME_ENDING = 2  # in points of likeness: as for glucose and sucrose, or for a shared noun


class Form(NamedTuple):
    """All that decides how alike two phrases are, but for their endings."""

    label: str
    plural: bool
    has_digit: bool
    words: int
    characters: int
    mentions: int  # in the document, counted up to three


class OptionPool:
    """A document's phrases, given by paragraph.

    Phrases of one form are ranked together. A longer document has hardly more forms, so the work
    for a question doesn't grow with it.
    """

    def __init__(self, phrases: Mapping[str, Sequence[Phrase]]) -> None:
        self.evidence = Evidence(phrases)
        common = {each.key for each in chain(*phrases.values()) if each.text.islower()}
        self._phrases = [[_unnamed(each, common) for each in own] for own in phrases.values()]
        self._places = {paragraph: at for at, paragraph in enumerate(phrases)}
        every = list(chain.from_iterable(self._phrases))
        mentions = Counter(phrase.key for phrase in every)
        distinct: dict[tuple[str, str], Phrase] = {}
        for phrase in every:
            key = _kind(phrase), phrase.key
            if key not in distinct or distinct[key].opens:
                distinct[key] = phrase
        # By kind and ending, and by kind and None for any ending.
        self._groups: dict[tuple[str, str | None], dict[Form, list[Phrase]]] = defaultdict(dict)
        for (kind, _), phrase in distinct.items():
            form = _form(phrase, mentions[phrase.key])
            for ending in (None, _ending(phrase)):
                self._groups[kind, ending].setdefault(form, []).append(phrase)
        self._ranked_forms = cache(self._rank_forms)

    def answer_phrase(self, question: Question) -> Phrase:
        """Describe an answer as a phrase, with the kind of the one that it is most nearly."""
        text = question["answer"]
        start = question["answer_start"]
        if start is None:
            return Phrase((0, len(text)), text, "term", False, (-1, -1))
        span = start, start + len(text)

        def shared(phrase: Phrase) -> float:
            starts, ends = zip(phrase.span, span, strict=True)
            return float((min(ends) - max(starts)) / (max(ends) - min(starts)))

        near = self._phrases[self._places[question["context"]]]
        touched = (phrase for phrase in near if shared(phrase) > 0)
        nearest = max(touched, key=shared, default=Phrase(span, text, "term", False, (-1, -1)))
        answer = nearest._replace(span=span, text=text)
        if _kind(answer) not in ("name", "PERSON"):
            return answer
        # The tagger misses many people, and takes many a product for one.
        is_person = _ASKS_FOR_A_PERSON.search(question["question"]) or (
            answer.kind == "PERSON" and " " in text and text.istitle()
        )
        return answer._replace(kind="PERSON" if is_person else "ORG")

    def alike(self, answer: Phrase, question: Question) -> dict[str, Phrase]:
        """Find phrases that wouldn't stand out beside the answer, by their text in its case."""
        here = self._places[question["context"]]
        nearby = chain.from_iterable(self._phrases[max(0, here - _NEARBY) : here + _NEARBY + 1])
        kind = _kind(answer)
        form = _form(answer, 0)
        of_kind = (phrase for phrase in nearby if _kind(phrase) == kind)
        shortlist = [
            *heapq.nlargest(SHORTLIST, of_kind, key=lambda each: _likeness(form, _form(each, 0))),
            *islice(self._most_alike(answer), SHORTLIST),
        ]
        return {_cased_like(answer, each): each for each in shortlist if _fits(answer, each)}

    def _most_alike(self, answer: Phrase) -> Iterator[Phrase]:
        """Yield the phrases of the answer's kind. One with its ending comes again further on."""
        kind = _kind(answer)
        form = _form(answer, 0)
        rankings = [
            self._ranked_forms(each, ending, form)
            for each in ((kind, "name") if kind in ("PERSON", "ORG") else (kind,))
            for ending in (_ending(answer), None)
        ]
        for _, phrases in heapq.merge(*rankings, key=itemgetter(0), reverse=True):
            yield from phrases

    def _rank_forms(
        self, kind: str, ending: str | None, answer: Form
    ) -> list[tuple[float, list[Phrase]]]:
        bonus = 0 if ending is None else _SAME_ENDING
        groups = self._groups[kind, ending].items()
        scored = [(_likeness(answer, form) + bonus, phrases) for form, phrases in groups]
        return sorted(scored, key=itemgetter(0), reverse=True)


def _unnamed(phrase: Phrase, common: set[str]) -> Phrase:
    """Undo the tagger's taking a word for a name, if the document also has it in lower case."""
    is_common = phrase.kind in NAMES and phrase.text[1:].islower() and phrase.key in common
    return phrase._replace(kind="term", opens=True) if is_common else phrase


def _kind(phrase: Phrase) -> str:
    """Say what an option must be to stand beside a phrase. A "name" has no label of the tagger."""
    if phrase.column:
        return f"column {phrase.column}"
    if phrase.kind in LONG_KINDS:
        return phrase.kind
    if phrase.kind.startswith("code"):
        return f"code {_shape(phrase.text)}"
    if phrase.kind == "term":
        telling = phrase.text[1:] if phrase.opens else phrase.text
        return "name" if re.search(r"\b[A-Z]", telling) else "term"
    if YEAR.fullmatch(phrase.text):
        return "year"
    return _KINDS.get(phrase.kind, phrase.kind)


def _shape(code: str) -> tuple[bool, ...]:
    marks = (code[0] == "-", "/" in code, "(" in code, "=" in code, len(code) > 40)
    return (*marks, code.isupper(), code[0].isupper())


def _fits(answer: Phrase, other: Phrase) -> bool:
    """Tell whether an option has the answer's number, its unit and about its length."""
    if answer.column or answer.kind.startswith(("code", "name")):
        return True
    if answer.kind in ("outcome", "condition"):  # a case may well have another
        return False
    if answer.kind in LONG_KINDS:
        return 0.5 < len(other.text) / len(answer.text) < 2
    if answer.kind in NUMBERS:  # another count is of something else, and would stand out
        is_alike = pattern_of(answer.text) == pattern_of(other.text)
        return answer.kind == "DATE" and is_alike and are_of_an_age(answer.text, other.text)
    shared = stems(answer.text) & stems(other.text)
    heads = stems(answer.text.split()[-1]) & stems(other.text.split()[-1])
    if shared - heads:  # "fuel pump" beside "water pump", but not "water supply" or "pump unit"
        return False
    if answer.text.isupper() != other.text.isupper():
        return False
    if answer.kind == "PERSON" != other.kind and not (other.text.istitle() and " " in other.text):
        return False
    ours, theirs = _form(answer, 0), _form(other, 0)
    has_its_form = (ours.plural, ours.has_digit) == (theirs.plural, theirs.has_digit)
    if answer.kind in ("term", "PERSON") and (ours.words == 1) != (theirs.words == 1):
        return False
    return has_its_form and abs(ours.words - theirs.words) <= 1 + ours.words // 3


def _form(phrase: Phrase, mentions: int) -> Form:
    text = phrase.text
    has_digit = any(map(str.isdigit, text))
    words = len(text.split())
    return Form(phrase.kind, phrase.plural, has_digit, words, len(text), min(mentions, 3))


def _ending(phrase: Phrase) -> str:
    return phrase.text.lower().split()[-1][-3:]


def _likeness(answer: Form, other: Form) -> float:
    """Score an option by how little it stands out. The document's own terms tempt the most."""
    return (
        3 * (answer.plural == other.plural)
        + 3 * (answer.has_digit == other.has_digit)
        + (answer.label == other.label)
        + 0.5 * other.mentions
        - 1.5 * abs(answer.words - other.words)
        - 0.15 * abs(answer.characters - other.characters)
    )


def _cased_like(answer: Phrase, other: Phrase) -> str:
    """Give a term the answer's case, since a capital that opened a sentence would mark it out."""
    text = other.text
    if answer.kind in LONG_KINDS:
        if not other.opens and not answer.opens:
            return text
        return text[0].upper() + text[1:] if answer.opens else text[0].lower() + text[1:]
    if other.column or other.kind != "term" or not text[1:].islower():
        return text
    if answer.text[0].isupper() and answer.opens:
        return text[0].upper() + text[1:]
    return text.lower() if other.opens else text
