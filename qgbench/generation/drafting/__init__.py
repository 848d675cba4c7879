"""A document's questions that need no model: its sentences and its tables' rows, reworded.

`sentences` parses, `statements` finds the clauses, `mentions` the phrases worth asking for, and
`rewording` asks. `doubts` weighs whether the question can stand alone.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from qgbench.generation.clauses import find_clauses
from qgbench.generation.drafting.cast import Cast
from qgbench.generation.drafting.doubts import (
    GRAVE,
    doubt_of_statement,
    doubt_of_wording,
    sets_the_scene,
)
from qgbench.generation.drafting.mentions import Mention, mentions
from qgbench.generation.drafting.posts import posts
from qgbench.generation.drafting.pronouns import name_the_people
from qgbench.generation.drafting.rewording import rewordings
from qgbench.generation.drafting.rows import row_questions
from qgbench.generation.drafting.sentences import Sentence, Words, parsed
from qgbench.generation.drafting.statements import statements
from qgbench.generation.drafting.writing import with_topic, written
from qgbench.generation.passages import Passage
from qgbench.generation.phrases import Phrase, cell_phrases
from qgbench.generation.question import gives_away
from qgbench.generation.sameness import stems

DOUBTFUL = 1.0  # from here on, a question is as likely to be poor as good

_DEBRIS = re.compile(r"://|[{}<>|\\@*\u0300]|(?<!\S)\[|\]\[|\. \.|&\w|\(cid|\d\.\d+\.\d")
_LONGEST_LEAD = 36
_LONGEST_STEM = 50  # in words, with the sentence that sets the scene


class Draft(NamedTuple):
    passage: Passage
    answer: Phrase
    question: str  # which is empty for a mere answer, that a model could ask about
    doubt: float
    lead: str = ""  # the sentence that sets the scene for a model's question, if that needs one


def draft(document: Sequence[Passage]) -> Iterator[Draft]:
    rows = [passage for passage in document if passage.cells()]
    sentences = list(parsed(passage for passage in document if not passage.cells()))
    cast = Cast(sentences)
    name_the_people(sentences, cast)
    yield from (Draft(row, cell, "", DOUBTFUL) for row in rows for cell in cell_phrases(row))
    asked = [Draft(*each) for each in row_questions(rows)]
    for _, paragraph in groupby(sentences, attrgetter("passage")):
        lead = None
        for at, sentence in enumerate(paragraph):
            own = mentions(sentence, cast)
            yield from _answers(sentence, own, cast, lead)
            asked += _questions(sentence, own, cast, lead)
            if not at and sets_the_scene(sentence, cast):
                lead = sentence
    for each in filter(_is_sound, asked):
        section = str(each.passage.origin.get("section") or "")
        yield each._replace(question=with_topic(each.question, each.answer.text, section))


def _answers(
    sentence: Sentence, own: Sequence[Mention], cast: Cast, lead: Sentence | None
) -> Iterator[Draft]:
    words = sentence.words
    clauses = find_clauses([word.text for word in words], [word.tag_ for word in words])
    found = [(each.answer, each.kind, each.doubt) for each in own]
    found += [(words[first:last], kind, DOUBTFUL) for first, last, kind in clauses]
    for answer, kind, doubt in found:
        phrase = _phrase(sentence, answer, kind, cast)
        is_of_use = lead and len(lead.words) <= _LONGEST_LEAD and not _echo(lead.text, phrase.text)
        yield Draft(sentence.passage, phrase, "", doubt, lead.text if lead and is_of_use else "")


def _questions(
    sentence: Sentence, own: Sequence[Mention], cast: Cast, lead: Sentence | None
) -> Iterator[Draft]:
    """Reword a sentence. `lead` opens its paragraph, and opens a question that needs it."""
    asked = [(each, 0.0) for each in posts(own)]
    for said in statements(sentence):
        asked += [(each, doubt_of_statement(said)) for each in rewordings(said, own)]
    for each, doubt in (pair for pair in asked if pair[0].answer):
        answer = _phrase(sentence, each.answer, each.kind, cast)
        question = written(sentence, each.parts, cast)
        wordings = {question: doubt_of_wording(each, sentence, cast)}
        if lead and len((stem := f"{lead.text} {question}").split()) <= _LONGEST_STEM:
            wordings[stem] = doubt_of_wording(each, sentence, cast, lead.words)
        doubts = {text: own + _echo(text, answer.text) for text, own in wordings.items()}
        best = min(doubts, key=doubts.__getitem__)
        yield Draft(sentence.passage, answer, best, doubt + doubts[best])


def _echo(question: str, answer: str) -> float:
    """Weigh the answer's words that the question has, also as parts of one such as "basename"."""
    asked = stems(question)
    parts = [stem for stem in asked if len(stem) > 3]
    own = stems(answer)
    echoed = sum(word in asked or any(part in word for part in parts) for word in own)
    return 0.6 * echoed / max(1, len(own))


def _is_sound(each: Draft) -> bool:
    text = f"{each.question} {each.answer.text}"
    is_clean = not _DEBRIS.search(text) and text.count("(") == text.count(")")
    return each.doubt < GRAVE and is_clean and not gives_away(each.question, each.answer.text)


def _phrase(sentence: Sentence, words: Words, kind: str, cast: Cast) -> Phrase:
    opens = not words[0].i and not cast.keeps_capital(words[0])
    is_plural = words[-1].tag_ == "NNS" and kind == "term"
    span = sentence.span_of(words)
    return Phrase(span, sentence.text_of(words), kind, is_plural, sentence.span, opens)
