"""What a question's wording alone shows to be wrong with it."""

import re
from itertools import chain, pairwise

from qgbench.generation.drafting.sentences import lemmas
from qgbench.generation.question import Question, names_in
from qgbench.generation.sameness import stems
from qgbench.text.stop_words import STOP_WORDS

GRAVE = 30  # in points of qa-consistency
SERIOUS = 20
SLIGHT = 12

_POINTER = re.compile(
    r"(?i)\b(?:it|they|them|he|she|him|other|this|these|those|following|above|example"
    r"|(?:from|in) there|that (?:point|time|case)"
    r"|the (?:text|passage|article|author|table|section))\b"
)
_ASKS = re.compile(r"(?i)\b(?:what|which|who|whom|whose|when|where|why|how)\b.*\?")
_PAST = re.compile(r"(?i)\b(?:did|was|were|had)\b")
_SEVERAL = re.compile(r"s\b| and |people|men\b")
_WHY = r"\b(?:why|caus\w+|reason|purpose|goal|aim)\b"
_ASKS_FOR = {
    "cause": re.compile(rf"(?i){_WHY}"),
    "purpose": re.compile(rf"(?i){_WHY}|\b(?:for|used to do)\?"),
    "method": re.compile(r"(?i)\bhow\b(?! (?:many|much|long|often))|\b(?:way|method)\b"),
    "definition": re.compile(r"(?i)^(?:what|who) (?:is|are)\b|\b(?:mean|refer|defin)"),
}
# Words that a question may add to its passage's.
_OF_QUESTIONS = stems(
    """name term type kind word year date many much long often old purpose reason cause goal way
    call use mean definition happen another one person country city refer thing need make get"""
)


def _names_something(question: Question) -> bool:
    """Tell whether a question has a name or a number, by which a short one can stand alone."""
    names = [*names_in(question["context"]), *re.findall(r"\d+", question["context"])]
    return bool(stems(" ".join(names)) & stems(question["question"]))


def lacks_a_scene(question: Question) -> bool:
    """Tell whether a question is about an event, with no name to single that out."""
    return bool(_PAST.search(question["question"])) and not _names_something(question)


def _made_up(text: str, context: str) -> set[str]:
    """Find the words that the passage has in no form, as it would have "find" in "found"."""
    known = _OF_QUESTIONS.union(*map(_forms, re.findall(r"\w+", context)), stems(context))
    return {
        word
        for word in set(re.findall(r"\w+", text.lower())) - STOP_WORDS
        if not _forms(word) & known
    }


def _forms(word: str) -> frozenset[str]:
    return stems(" ".join([word, *chain(*lemmas(word).values())]))


def flaws(question: Question, kind: str | None, has_scene: bool = False) -> float:
    """Count the points that a question loses. `kind` is its answer's, if we chose that."""
    text = question["question"]
    words = re.findall(r"\w+", text.lower())
    pairs = list(pairwise(words))
    own = stems(text) - _OF_QUESTIONS
    grave = [
        bool(_POINTER.search(text)),
        not _ASKS.search(text),
        kind in _ASKS_FOR and not _ASKS_FOR[kind or ""].search(text),
        bool(re.match(r"(?i)who (?:are|were)\b", text)) and not _SEVERAL.search(question["answer"]),
        len(set(pairs)) < len(pairs) - 1,  # it repeats itself
        len(own) < 2 and kind != "definition",  # too little to tell what it is about
    ]
    is_short = len(own) <= 3 and kind != "definition"
    serious = [
        len(_made_up(text, question["context"])),
        not has_scene
        and (lacks_a_scene(question) or (is_short and not _names_something(question))),
    ]
    slight = [is_short and len(own) == 2, bool(stems(question["answer"]) & own) and kind == "fact"]
    return GRAVE * sum(grave) + SERIOUS * sum(serious) + SLIGHT * sum(slight)
