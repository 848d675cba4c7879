"""What a question's wording alone shows to be wrong with it."""

import re
from itertools import pairwise

from qgbench.generation.question import Question, names_in
from qgbench.generation.sameness import stems

GRAVE = 30  # in points of qa-consistency
SERIOUS = 20
SLIGHT = 12

_POINTER = re.compile(
    r"(?i)\b(?:it|they|them|he|she|him|this|these|those|following|above|example"
    r"|that (?:point|time|case)|the (?:text|passage|article|author|table|section))\b"
)
_ASKS = re.compile(r"(?i)\b(?:what|which|who|whom|whose|when|where|why|how)\b.*\?")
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


def flaws(question: Question, kind: str | None) -> float:
    """Count the points that a question loses. `kind` is its answer's, if we chose that."""
    text = question["question"]
    words = re.findall(r"\w+", text.lower())
    pairs = list(pairwise(words))
    own = stems(text) - _OF_QUESTIONS
    grave = [
        bool(_POINTER.search(text)),
        not _ASKS.search(text),
        kind in _ASKS_FOR and not _ASKS_FOR[kind or ""].search(text),
        len(set(pairs)) < len(pairs) - 1,  # it repeats itself
        len(own) < 2 and kind != "definition",  # too little to tell what it is about
    ]
    is_short = len(own) <= 3 and kind != "definition"
    serious = [
        len(own - stems(question["context"])),  # words that the model made up
        is_short and not _names_something(question),
    ]
    slight = [is_short and len(own) == 2, bool(stems(question["answer"]) & own) and kind == "fact"]
    return GRAVE * sum(grave) + SERIOUS * sum(serious) + SLIGHT * sum(slight)
