"""The annotations that need no tagger, which are all that other languages than English get."""

from collections.abc import Mapping
from typing import Any

from qgbench.annotate.masking import covering_tokens, mask
from qgbench.text.language import Language

ENGLISH_ONLY = """passage_pos passage_ner question_pos passage_roots passage_types question_roots
    question_types entities passage_placeholders answer_placeholders
    question_placeholders""".split()


def with_tokens(row: Mapping[str, Any], language: Language) -> dict[str, Any]:
    spans = language.token_spans(row["passage"])
    tokens = [row["passage"][start:end] for start, end in spans]
    columns = {
        **row,
        **dict.fromkeys([*ENGLISH_ONLY, "answer_token_start", "answer_token_end", "masked_tokens"]),
        "passage_tokens": tokens,
        "question_tokens": language.tokenize(row["question"]),
        "answer_tokens": language.tokenize(row["answer"]),
        "answer_widened": False,
    }
    if row["answer_start"] is None:
        return columns
    start = row["answer_start"] - row["passage_start"]
    answer = first, last = covering_tokens(spans, start, end := start + len(row["answer"]))
    return columns | {
        "answer_token_start": first,
        "answer_token_end": last,
        "answer_widened": spans[first][0] < start or end < spans[last - 1][1],
        "answer_tokens": tokens[first:last],
        "masked_tokens": mask(tokens, answer),
    }
