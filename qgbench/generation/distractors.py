"""Wrong options for a question: other phrases of the document that are of its answer's kind."""

import heapq
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from qgbench.base.errors import counted
from qgbench.generation.phrases import Phrase
from qgbench.generation.question import Question, gives_away

log = logging.getLogger(__name__)

_YEAR = re.compile(r"(?:1\d|20)\d\d")
_KINDS = {"GPE": "place", "LOC": "place", "FAC": "place", "CARDINAL": "QUANTITY"}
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
        self._phrases = phrases
        every = list(chain.from_iterable(phrases.values()))
        mentions = Counter(phrase.key for phrase in every)
        distinct: dict[tuple[str, str], Phrase] = {}
        for phrase in every:
            key = _kind(phrase), phrase.key
            if key not in distinct or _opens(distinct[key]):  # its capital may be no name's
                distinct[key] = phrase
        # By kind and ending, and by kind and None for any ending.
        self._groups: dict[tuple[str, str | None], dict[Form, list[Phrase]]] = defaultdict(dict)
        for (kind, _), phrase in distinct.items():
            form = _form(phrase, mentions[phrase.key])
            for ending in (None, _ending(phrase)):
                self._groups[kind, ending].setdefault(form, []).append(phrase)
        self._ranked_forms = cache(self._rank_forms)

    def options(self, question: Question, wanted: int) -> list[str]:
        """Choose up to so many wrong options, those most like the answer first."""
        near = self._phrases.get(question["context"], ())
        answer = _answer_phrase(question, near)
        # What stands in the answer's sentence is too often right as well.
        barred = {phrase.key for phrase in near if phrase.sentence == answer.sentence}
        options: list[str] = []
        for phrase in self._most_alike(answer):
            if phrase.key in barred or gives_away(question["question"], phrase.text):
                continue
            if not any(_overlap(phrase.text, other) for other in (answer.text, *options)):
                options.append(_cased_like(answer, phrase))
            if len(options) == wanted:
                break
        return options

    def _most_alike(self, answer: Phrase) -> Iterator[Phrase]:
        """Yield the phrases of the answer's kind. One with its ending comes again further on."""
        kind = _kind(answer)
        form = _form(answer, 0)
        rankings = [
            self._ranked_forms(each, ending, form)
            for each in (("name", "PERSON", "ORG") if kind == "name" else (kind,))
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


def warn_of_lacking(questions: Iterable[Question], wanted: int) -> Iterator[Question]:
    lacking = 0
    for question in questions:
        if len(question["distractors"]) < wanted:
            lacking += 1
        yield question
    if lacking:
        log.warning(
            "For %s, the text has fewer than %s of the answer's kind.",
            counted(lacking, "question"),
            counted(wanted, "other phrase"),
        )


def _answer_phrase(question: Question, phrases: Sequence[Phrase]) -> Phrase:
    """Describe an answer as a phrase, with the kind of the longest one that it overlaps."""
    text = question["answer"]
    start = question["answer_start"]
    span = start, start + len(text)
    touched = (phrase for phrase in phrases if phrase.span[0] < span[1] and start < phrase.span[1])
    lone = Phrase(span, text, "term", False, span)
    longest = max(touched, key=lambda phrase: len(phrase.text), default=lone)
    return longest._replace(span=span, text=text)


def _kind(phrase: Phrase) -> str:
    """Say what an option must be to stand beside a phrase. A "name" has no label of the tagger."""
    if phrase.kind == "term":
        telling = phrase.text[1:] if _opens(phrase) else phrase.text
        return "name" if re.search(r"\b[A-Z]", telling) else "term"
    return "year" if _YEAR.fullmatch(phrase.text) else _KINDS.get(phrase.kind, phrase.kind)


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


def _overlap(one: str, other: str) -> bool:
    return gives_away(one, other) or gives_away(other, one)


def _opens(phrase: Phrase) -> bool:
    return phrase.span[0] == phrase.sentence[0]


def _cased_like(answer: Phrase, other: Phrase) -> str:
    """Give a term the answer's case, since a capital that opened a sentence would mark it out."""
    text = other.text
    if other.kind != "term" or not text[1:].islower():
        return text
    if _opens(answer):
        return text[0].upper() + text[1:]
    return text.lower() if _opens(other) else text
