"""Question types, and how often a prediction has its gold question's type."""

import re
from collections import Counter
from collections.abc import Sequence

from qgbench.scoring.result import Recall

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


def confusion(
    gold: Sequence[str], predicted: Sequence[str], names: Sequence[str]
) -> dict[str, dict[str, int]]:
    pairs = Counter(zip(gold, predicted, strict=True))
    return {name: {other: pairs[name, other] for other in (*names, EMPTY)} for name in names}


def recalls(matrix: dict[str, dict[str, int]]) -> dict[str, Recall]:
    supports = {name: sum(row.values()) for name, row in matrix.items()}
    return {
        name: Recall(100 * matrix[name][name] / support if support else None, support)
        for name, support in supports.items()
    }
