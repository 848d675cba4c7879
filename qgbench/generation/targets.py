"""What to ask about: each passage with its answer, given or chosen, a document at a time."""

import logging
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import Literal, NamedTuple

from qgbench.annotate.tagger import Tagger
from qgbench.base.errors import counted, some
from qgbench.generation.answers import Entities, chosen_answers
from qgbench.generation.clauses import LONGEST
from qgbench.generation.distractors import OptionPool
from qgbench.generation.drafting import DOUBTFUL, draft
from qgbench.generation.instructing import Instructor
from qgbench.generation.kinds import LONG_KINDS, Mix
from qgbench.generation.passages import Passage
from qgbench.generation.phrases import Phrase, cell_phrases, find_phrases
from qgbench.generation.promise import promise
from qgbench.text.tokens import Span

log = logging.getLogger(__name__)

Answers = Literal["given", "mixed", "key-phrases", "entities", "new-entities", "model"]

DOCUMENT = 1000  # passages with one title count as a document, so many at most


class Target(NamedTuple):
    passage: Passage  # which has an answer
    options: OptionPool | None  # its document's, if wrong options are wanted
    is_screened: bool = False  # it keeps only a sound question, unlike a given answer or an entity
    phrase: Phrase | None = None  # the answer, if it is a phrase or a clause that we chose
    promise: float = 0  # of a good question about such a one
    draft: str = ""  # a question that needs no model. Its promise is minus its doubt
    lead: str = ""  # a sentence that may open its question, to say which event is meant

    @property
    def kind(self) -> str | None:
        return self.phrase.answer_kind if self.phrase else None

    @property
    def sentence(self) -> Hashable:
        return self.phrase and (self.passage.paragraph, self.phrase.sentence)


class Choice(NamedTuple):
    """How answers are chosen."""

    answers: Answers
    mix: Mix
    every: bool  # all phrases and clauses, for a quiz to choose among, and not a few a paragraph
    drafts: bool  # a quiz's questions are reworded from the text, where they can be
    tagger: Callable[[], Tagger]  # which is loaded only if an answer or an option must be chosen
    instructor: Instructor | None


def find_targets(given: Iterable[Passage], choice: Choice, with_options: bool) -> Iterator[Target]:
    answers = choice.answers
    if answers == "new-entities":  # which depend on the whole input
        given = list(given)
    entities = Entities(choice.tagger, known=given if answers == "new-entities" else ())
    for document in _documents(given):
        if answers != "given":
            document = [passage._replace(answer=None, free_answer="") for passage in document]
        if choice.drafts and not any(each.has_answer for each in document):
            yield from _drafted(_distinct(document), choice.mix, with_options)
            continue
        takes_phrases = answers in ("given", "mixed", "key-phrases") and not all(
            each.has_answer for each in document
        )
        phrases = _phrases(document, choice.tagger()) if takes_phrases or with_options else {}
        options = OptionPool(phrases) if with_options else None
        if answers in ("entities", "new-entities"):
            for passage in document:
                spans = list(filter(None, map(passage.unframed, entities.of(passage))))
                yield from (Target(_about(passage, span), options) for span in spans)
        elif answers == "model" and choice.instructor:
            for passage in _with_models_answers(document, choice.instructor):
                yield Target(passage, options, True)
        else:
            chosen = chosen_answers(phrases, choice.mix, choice.every) if takes_phrases else {}
            for passage in document:
                if passage.has_answer:
                    yield Target(passage, options)
                    continue
                for phrase, merit in chosen.pop(passage.paragraph, {}).items():  # rows share them
                    hope = promise(passage, phrase, merit)
                    about = _about(passage, phrase.span)
                    yield Target(about, options, True, phrase, hope)
    entities.report()


def _drafted(document: Sequence[Passage], mix: Mix, with_options: bool) -> Iterator[Target]:
    drafts = list(draft(document))
    phrases: dict[str, list[Phrase]] = {passage.paragraph: [] for passage in document}
    for each in drafts:
        if each.doubt <= DOUBTFUL or (each.question and each.answer.kind in LONG_KINDS):
            phrases[each.passage.paragraph].append(each.answer)
    options = OptionPool(phrases) if with_options else None
    for passage, answer, question, doubt, lead in drafts:
        if answer.answer_kind in mix:
            hope = -doubt if question else promise(passage, answer, 1.5 - doubt)
            about = _about(passage, answer.span)
            yield Target(about, options, True, answer, hope, question, lead)


def _documents(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    for _, titled in groupby(passages, attrgetter("title")):
        while document := list(islice(titled, DOCUMENT)):
            yield document


def _distinct(document: Sequence[Passage]) -> list[Passage]:
    firsts: dict[str, Passage] = {}
    for passage in document:
        firsts.setdefault(passage.paragraph, passage)
    return list(firsts.values())


def _phrases(document: Sequence[Passage], tagger: Tagger) -> dict[str, list[Phrase]]:
    return {passage.paragraph: _phrases_in(passage, tagger) for passage in _distinct(document)}


def _phrases_in(passage: Passage, tagger: Tagger) -> list[Phrase]:
    """Find the phrases outside the frames. A table's cell is one phrase, unless it is long."""
    text = passage.paragraph
    cells = [cell for cell in cell_phrases(passage) if len(cell.text.split()) <= LONGEST]
    phrases = []
    for phrase in find_phrases(text, tagger):
        span = passage.unframed(phrase.span)
        if not span or any(cell.span[0] < span[1] and span[0] < cell.span[1] for cell in cells):
            continue
        phrases.append(phrase._replace(span=span, text=text[slice(*span)]))
    return [*phrases, *cells]


def _with_models_answers(document: Sequence[Passage], instructor: Instructor) -> Iterator[Passage]:
    passages = _distinct(document)
    barren = []
    for passage, answers in zip(passages, instructor.answers(passages), strict=True):
        if not answers:
            barren.append(passage.id)
        for number, answer in enumerate(answers, 1):
            pattern = rf"(?i)(?<!\w){re.escape(answer)}(?!\w)"
            spans = (found.span() for found in re.finditer(pattern, passage.paragraph))
            if span := next((span for span in spans if passage.unframed(span) == span), None):
                yield _about(passage, span)._replace(id=f"{passage.id}@a{number}")
            else:
                yield passage._replace(id=f"{passage.id}@a{number}", free_answer=answer)
    if barren:
        paragraphs = counted(len(barren), "paragraph")
        log.warning("The model listed no answer for %s: %s", paragraphs, some(barren))


def _about(passage: Passage, span: Span) -> Passage:
    return passage._replace(id=f"{passage.id}@{span[0]}", answer=span, free_answer="")
