"""A question's type: its interrogative word."""

import re

WORDS = ("what", "how", "when", "which", "where", "who", "why")
EMPTY = "empty"
_INTERROGATIVE = re.compile(r"(?<!\S)(?:(what|how|when|which|where|why)|who|whom|whose)(?!\S)")


def type_names(keyword_queries: bool) -> tuple[str, ...]:
    return (*WORDS, "other" if keyword_queries else "yes/no")


def question_type(question: str, keyword_queries: bool) -> str:
    """The earliest interrogative word of a normalised question, wherever it stands."""
    if found := _INTERROGATIVE.search(question):
        return found.group(1) or "who"
    return type_names(keyword_queries)[-1] if question else EMPTY
