"""The phrases of a sentence that have a clear kind, each with the words that ask for it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qgbench.generation.drafting.cast import ABOUT_PEOPLE, Cast, classed, names
from qgbench.generation.drafting.countries import COUNTRIES
from qgbench.generation.drafting.rarity import rarity
from qgbench.generation.drafting.sentences import (
    CODE,
    STAND_IN,
    Sentence,
    Token,
    Words,
    is_name,
    lemmas,
    lower,
    whole,
)
from qgbench.generation.numbers import YEAR

# Nouns that end a name and say what it names.
_NAMED = frozenset(
    """sea river ocean lake island park garden palace university college museum institute party
    company council commission board union court airport hospital bridge treaty act war dynasty
    empire prize award church department association agency bank committee club school""".split()
)
_ONLY = ("only", "just")
_PLACES = ("city", "town", "village", "state", "province", "island", "suburb", "port")
_NOUNS = ("nsubj", "nsubjpass", "dobj", "pobj", "attr", "oprd", "appos", "conj")
_DAY = re.compile(r"(?:\d\d? [a-z]+|[a-z]+ \d\d?)(?: ,)? \d{4}")
_ERA = re.compile(r"\d{2,4} (?:bce?|ad|ce)")
_MONTH = re.compile(r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d{4}")
_ABOUT = re.compile(
    r"(?:about|around|approximately|nearly|almost|some|over|roughly|up to|at least"
    r"|(?:more|less|fewer) than|an estimated)$"
)


class Mention(NamedTuple):
    words: Words  # which the question leaves out
    answer: Words  # among them
    asking: str  # what it has in their place
    kind: str  # which its wrong options share
    head: Token  # of the phrase that holds it
    doubt: float = 0


def mentions(sentence: Sentence, cast: Cast) -> list[Mention]:
    """List those that don't overlap. The surer kinds come first."""
    found: list[Mention] = []
    taken: set[int] = set()
    for find in (_dates, _numbers, _code, _names, _terms):
        for mention in find(sentence, cast):
            places = {word.i for word in mention.answer}
            if not places & taken:
                taken |= places
                found.append(mention)
    return found


def _dates(sentence: Sentence, _: Cast) -> Iterator[Mention]:
    for word in sentence.words:
        if word.dep_ != "pobj" or word.ent_type_ != "DATE":
            continue
        words = [each for each in whole(word) if each.ent_type_ == "DATE" or each.is_digit]
        text = lower(words)
        if not words or words[0].i != word.head.i + 1 or words[-1].i - words[0].i >= len(words):
            continue
        if YEAR.fullmatch(text) or _ERA.fullmatch(text):
            yield Mention(words, words, "what year", "DATE", word)
        elif _DAY.fullmatch(text):
            yield Mention(words, words, "what date", "DATE", word, 0.2)
        elif _MONTH.fullmatch(text):
            yield Mention(words, words, "what month and year", "DATE", word, 0.1)
        elif re.fullmatch(r"the \d\d?(?:st|nd|th) century", text):
            yield Mention(words, words, "which century", "DATE", word, 0.1)
        elif re.fullmatch(r"the \d{3}0s", text):
            yield Mention(words, words, "which decade", "DATE", word, 0.1)


def _numbers(sentence: Sentence, _: Cast) -> Iterator[Mention]:
    words = sentence.words
    for word in words:
        is_amount = word.pos_ == "NUM" and word.dep_ in ("nummod", "attr", "pobj", "dobj")
        if not is_amount or word.lower_ in ("one", "0", "1", "zero") or YEAR.fullmatch(word.text):
            continue
        number = [each for each in whole(word) if each.i <= word.i]
        if about := _ABOUT.search(lower(words[: number[0].i])):
            number = [*words[number[0].i - len(about[0].split()) : number[0].i], *number]
        number = number[1:] if number[0].lower_ in _ONLY else number
        before = lower(words[max(0, number[0].i - 1) : number[0].i])
        after = words[word.i + 1 : word.i + 3]
        is_range = re.search(r"\b(?:between|and|or|(?<!up )to)\b|[-–]", lower(number))
        if (
            is_range
            or word.conjuncts
            or before in ("the", "a", "all", "-", "–", "±", "to", "between")
        ):
            continue
        noun = word.head if word.dep_ == "nummod" else word
        if unit := re.match(r"%|percent\b|per cent", lower(after)):
            answer = [*number, *after[: len(unit[0].split())]]
            yield Mention(answer, answer, "what percentage", "PERCENT", noun)
        elif any(each.is_currency or "$" in each.text for each in number) and noun == word:
            yield Mention(number, number, "how much", "MONEY", noun, 0.1)
        elif word.dep_ == "attr" and whole(word) == number:
            yield Mention(number, number, "what", "CARDINAL", noun)
        elif (
            noun.tag_ == "NNS"
            and noun.i > word.i
            and noun.left_edge.i >= number[0].i - (before in _ONLY)
        ):
            doubt = 0.2 + 0.4 * (word.lower_ == "two")
            yield Mention(number, number, "how many", "CARDINAL", noun, doubt)


def _code(sentence: Sentence, cast: Cast) -> Iterator[Mention]:
    for words, name, noun, is_code in classed(sentence):
        heads = [word for word in words if word.head not in words]
        peers = len(cast.members[noun[-1].lower_])
        if len(heads) == 1 and (is_code or peers > 1 + bool(lemmas(name[0].text))):
            kind = f"code {noun[-1].lower_}"
            yield Mention(words, name, f"which {lower(noun)}", kind, heads[0], 0.2 * (not is_code))
    for word in sentence.words:
        text = sentence.texts[word.i]
        if word.dep_ in _NOUNS and word.left_edge == word and word.pos_ != "PRON":
            if own_class := cast.class_of(text):
                doubt = 0.1 + 0.5 * (len(text) > 45)
                yield Mention(
                    [word], [word], f"which {own_class}", f"code {own_class}", word, doubt
                )
            elif word.text == STAND_IN and (CODE.fullmatch(text) or text.isupper()):
                yield Mention([word], [word], "what", "code", word, 0.5)


def _names(sentence: Sentence, cast: Cast) -> Iterator[Mention]:
    for name in names(sentence):
        last = name[-1]
        if not last.i and not cast.keeps_capital(last):
            continue
        is_part = last.dep_ == "pobj" and is_name(last.head.head)  # as in "Treaty of Paris"
        if last.dep_ not in _NOUNS or last.left_edge.i > name[0].i:
            continue
        words = sentence.words[last.left_edge.i : last.i + 1]
        is_topic = all(map(cast.is_topic, name))
        if cast.person(sentence.text_of(name)) and lower(name) not in COUNTRIES:
            asking = "whom" if last.dep_ in ("pobj", "dobj") else "who"
            yield Mention(
                words,
                name,
                asking,
                "PERSON",
                last,
                0.1 + 0.7 * is_topic + is_part + 0.3 * (len(name) == 1),
            )
            continue
        if lower(words[: -len(name)]) not in ("", "the"):
            continue
        following = sentence.words[last.i + 1 : last.i + 3]
        if following and following[0].lower_ in ("of", "for"):
            ending = whole(following[0])
            if not all(is_name(word) or word.is_stop for word in ending) or len(ending) > 5:
                continue
            words, name = [*words, *ending], [*name, *ending]
        doubt = 1.0 * is_topic + 2.0 * is_part
        if last.lower_ in _NAMED and len(name) > 1:
            asking = f"which {last.lower_}"
            yield Mention(words, name, asking, f"name {last.lower_}", last, doubt + 0.3)
        elif lower(name) in COUNTRIES and last.dep_ != "conj":
            yield Mention(words, name, "which country", "name country", last, doubt + 0.35)
        elif last.head.lower_ == "of" and (place := last.head.head).lower_ in _PLACES:
            words = sentence.words[place.left_edge.i : last.i + 1]
            yield Mention(words, name, f"which {place.lower_}", "GPE", place, doubt + 0.2)
        elif last.ent_type_ in ("GPE", "LOC"):
            yield Mention(
                words, name, "where", "GPE", last, doubt + 0.4 + 0.7 * (last.dep_ != "pobj")
            )
        else:
            acts = last.dep_ == "nsubj" and last.head.lemma_ != "be"
            is_story = acts and ABOUT_PEOPLE.search(sentence.passage.paragraph)
            is_party = is_story and last.ent_type_ in ("ORG", "PERSON")
            yield Mention(
                words,
                name,
                "who" if is_party else "what",
                "ORG",
                last,
                doubt + 0.55 + 0.5 * (last.ent_type_ == "NORP"),
            )


def _terms(sentence: Sentence, cast: Cast) -> Iterator[Mention]:
    for word in sentence.words:
        if word.pos_ not in ("NOUN", "PROPN") or word.dep_ not in _NOUNS or word.text == STAND_IN:
            continue
        words = sentence.words[word.left_edge.i : word.i + 1]
        term = words[1:] if words[0].lower_ in ("the", "a", "an") else words
        is_plain = all(each.pos_ in ("NOUN", "PROPN", "ADJ") and not each.is_stop for each in term)
        if (
            not is_plain
            or not 0 < len(term) <= 3
            or any(each.dep_ == "prep" for each in word.rights)
        ):
            continue
        telling = [rarity(each.lemma_) for each in term if not cast.is_topic(each)]
        is_fixed = len(term) > 1 and cast.repeats(lower(term))
        is_loose = len(term) > 1 and not is_fixed
        weight = min(1, max(telling, default=0) + 0.4 * is_fixed)
        is_one = len(term) == 1 and term != words
        doubt = 1.7 - 1.4 * weight + 0.3 * is_loose + 0.6 * is_one
        yield Mention(words, term, "what", "term", word, doubt)
