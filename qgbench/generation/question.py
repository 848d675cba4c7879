"""A generated question, and how the words of questions and answers are compared."""

import re
from typing import Any

from qgbench.text.stop_words import STOP_WORDS

# id, title, context, answer, answer_start, question and rank; on request distractors and scores.
Question = dict[str, Any]

NEAR_DUPLICATE = 0.7  # the share of their words that two questions have in common


def content_words(text: str) -> set[str]:
    """Give a text's words without a plural's ending. Function words count only on their own."""
    words = set(re.findall(r"\w+", text.lower()))
    return {word.removesuffix("s") or word for word in words - STOP_WORDS or words}


def names_in(text: str) -> list[str]:
    """List the words whose capital isn't there merely because a sentence starts."""
    return re.findall(r"(?<=[\w,] )[A-Z]\w+|\b[A-Z]{2,}\b|\b[A-Z]\w+(?= [A-Z])", text)


def gives_away(question: str, answer: str) -> bool:
    """Tell whether a question holds more than half of an answer's words."""
    wanted = content_words(answer)
    return 2 * len(wanted & content_words(question)) > len(wanted)


def is_usable(each: Question) -> bool:
    text = each["question"]
    return bool(content_words(text)) and not gives_away(text, each["answer"])


def are_alike(one: Question, other: Question) -> bool:
    ours = content_words(one["question"])
    theirs = content_words(other["question"])
    return len(ours & theirs) >= NEAR_DUPLICATE * len(ours | theirs)
