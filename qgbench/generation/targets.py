"""What to ask about: each passage with its answer, given or chosen, a document at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import Literal, NamedTuple

from qgbench.annotate.tagger import Tagger
from qgbench.generation.answers import Entities, key_phrases
from qgbench.generation.distractors import OptionPool
from qgbench.generation.passages import Passage
from qgbench.generation.phrases import Phrase, find_phrases
from qgbench.text.tokens import Span

Answers = Literal["given", "entities", "new-entities", "key-phrases"]

DOCUMENT = 1000  # passages with one title count as a document, so many at most
_CELL_WORDS = 4


class Target(NamedTuple):
    passage: Passage  # which has an answer
    is_key_phrase: bool
    options: OptionPool | None  # its document's, if wrong options are wanted


def find_targets(
    given: Iterable[Passage],
    answers: Answers,
    tagger: Callable[[], Tagger],
    most: int | None,
    with_options: bool,
) -> Iterator[Target]:
    """With `most`, the documents share about so many key phrases by their length.

    The tagger is loaded only if an answer or an option must be chosen.
    """
    if most or answers == "new-entities":  # both depend on the whole input
        given = list(given)
    total = sum(len(passage.paragraph) for passage in given) if most else 0
    entities = Entities(tagger, known=given if answers == "new-entities" else ())
    for document in _documents(given):
        if answers == "key-phrases":
            document = [passage._replace(answer=None, free_answer="") for passage in document]
        takes_entities = answers in ("entities", "new-entities")
        takes_phrases = not takes_entities and not all(each.has_answer for each in document)
        phrases = _phrases(document, tagger()) if takes_phrases or with_options else {}
        options = OptionPool(phrases) if with_options else None
        if takes_entities:
            for passage in document:
                spans = list(filter(None, map(passage.unframed, entities.of(passage))))
                yield from (Target(_about(passage, span), False, options) for span in spans)
            continue
        size = sum(len(passage.paragraph) for passage in document)
        share = math.ceil(most * size / total) if most else None
        chosen = key_phrases(phrases, share) if takes_phrases else {}
        for passage in document:
            if passage.has_answer:
                yield Target(passage, False, options)
            else:
                spans = chosen.pop(passage.paragraph, [])  # rows share their paragraphs
                yield from (Target(_about(passage, span), True, options) for span in spans)
    entities.report()


def _documents(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    for _, titled in groupby(passages, attrgetter("title")):
        while document := list(islice(titled, DOCUMENT)):
            yield document


def _phrases(document: Sequence[Passage], tagger: Tagger) -> dict[str, list[Phrase]]:
    distinct = {passage.paragraph: passage for passage in document}
    return {text: _phrases_in(passage, tagger) for text, passage in distinct.items()}


def _phrases_in(passage: Passage, tagger: Tagger) -> list[Phrase]:
    """Find the phrases outside the frames. A short cell without any, such as a code, is one."""
    text = passage.paragraph
    phrases = []
    for phrase in find_phrases(text, tagger):
        if span := passage.unframed(phrase.span):
            phrases.append(phrase._replace(span=span, text=text[slice(*span)]))
    for start, end in passage.cells():
        cell = text[start:end]
        has_phrase = any(start <= phrase.span[0] < end for phrase in phrases)
        if not has_phrase and 0 < len(cell.split()) <= _CELL_WORDS:
            phrases.append(Phrase((start, end), cell, "term", False, (0, len(text))))
    return phrases


def _about(passage: Passage, span: Span) -> Passage:
    return passage._replace(id=f"{passage.id}@{span[0]}", answer=span, free_answer="")
