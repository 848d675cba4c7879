"""The annotations that need no tagger, which are all that other languages than English get."""

from collections.abc import Mapping
from typing import Any

from qgbench.annotate.masking import answer_columns
from qgbench.text.language import Language

ENGLISH_ONLY = """passage_pos passage_ner question_pos passage_roots passage_types question_roots
    question_types entities passage_placeholders answer_placeholders
    question_placeholders""".split()


def with_tokens(row: Mapping[str, Any], language: Language) -> dict[str, Any]:
    """Add a row's tokens and its answer's place, and leave the other annotations null."""
    spans = language.token_spans(row["passage"])
    tokens = [row["passage"][start:end] for start, end in spans]
    return {
        **row,
        **dict.fromkeys(ENGLISH_ONLY),
        "passage_tokens": tokens,
        "question_tokens": language.tokenize(row["question"]),
        **answer_columns(row, spans, tokens, language.tokenize),
    }
