"""Wrong options for a question: other phrases of the document that are of its answer's kind."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from qgbench.base.errors import counted
from qgbench.generation.phrases import Phrase
from qgbench.generation.quiz import Question, gives_away

log = logging.getLogger(__name__)

_YEAR = re.compile(r"(?:1\d|20)\d\d")
_KINDS = {"GPE": "place", "LOC": "place", "FAC": "place", "CARDINAL": "QUANTITY"}


def with_distractors(
    questions: Iterable[Question], phrases: Mapping[str, Sequence[Phrase]], wanted: int
) -> Iterator[Question]:
    """`phrases` are the document's, by paragraph."""
    times = Counter(phrase.key for phrase in chain(*phrases.values()))
    by_kind: dict[str, dict[str, Phrase]] = {}
    for phrase in chain(*phrases.values()):
        known = by_kind.setdefault(_kind(phrase), {})
        if phrase.key not in known or _opens(known[phrase.key]):  # its capital may be no name's
            known[phrase.key] = phrase
    for question in questions:
        answer = _answer_phrase(question, near := phrases.get(question["context"], ()))
        # What stands in the answer's sentence is too often right as well.
        barred = {phrase.key for phrase in near if phrase.sentence == answer.sentence}
        options: list[str] = []
        kinds = ("name", "PERSON", "ORG") if (kind := _kind(answer)) == "name" else (kind,)
        pool = (phrase for kind in kinds for phrase in by_kind.get(kind, {}).values())
        for phrase in sorted(pool, key=lambda p: -_likeness(answer, p, times[p.key])):
            others = (answer.text, *options)
            if len(options) == wanted:
                break
            if not (
                phrase.key in barred
                or gives_away(question["question"], phrase.text)
                or any(gives_away(a, phrase.text) or gives_away(phrase.text, a) for a in others)
            ):
                options.append(_cased_like(answer, phrase))
        yield question | {"distractors": options}


def warn_of_lacking(questions: Iterable[Question], wanted: int) -> Iterator[Question]:
    lacking = 0
    for question in questions:
        lacking += len(question["distractors"]) < wanted
        yield question
    if lacking:
        log.warning(
            "For %s, the text has fewer than %s of the answer's kind.",
            *(counted(lacking, "question"), counted(wanted, "other phrase")),
        )


def _answer_phrase(question: Question, phrases: Sequence[Phrase]) -> Phrase:
    """A given answer takes the kind of the longest phrase that it overlaps."""
    start, text = question["answer_start"], question["answer"]
    span = start, start + len(text)
    touched = (phrase for phrase in phrases if phrase.span[0] < span[1] and start < phrase.span[1])
    lone = Phrase(span, text, "term", False, span)
    return max(touched, key=lambda p: len(p.text), default=lone)._replace(span=span, text=text)


def _kind(phrase: Phrase) -> str:
    """A "name" is one that the tagger has no label for."""
    if phrase.kind == "term":
        return "name" if re.search(r"\b[A-Z]", phrase.text[_opens(phrase) :]) else "term"
    return "year" if _YEAR.fullmatch(phrase.text) else _KINDS.get(phrase.kind, phrase.kind)


def _likeness(answer: Phrase, other: Phrase, times: int) -> float:
    """So that no option stands out by its form. The document's own terms are the most tempting."""
    ours, theirs = answer.text.lower().split(), other.text.lower().split()
    return (
        3 * (answer.plural == other.plural)
        + 3 * (any(map(str.isdigit, answer.text)) == any(map(str.isdigit, other.text)))
        + 2 * (ours[-1][-3:] == theirs[-1][-3:])  # as in glucose and sucrose, or a shared noun
        + (answer.kind == other.kind)
        + 0.5 * min(times, 3)
        - 1.5 * abs(len(ours) - len(theirs))
        - 0.15 * abs(len(answer.text) - len(other.text))
    )


def _opens(phrase: Phrase) -> bool:
    return phrase.span[0] == phrase.sentence[0]


def _cased_like(answer: Phrase, other: Phrase) -> str:
    """A term has a capital where it opens a sentence, which would mark it out."""
    text = other.text
    if other.kind != "term" or not text[1:].islower():
        return text
    if _opens(answer):
        return text[0].upper() + text[1:]
    return text.lower() if _opens(other) else text
