"""Prepared columns as words, before any change."""

from functools import lru_cache
from itertools import repeat

from qgbench.models.base import Row
from qgbench.models.changes.words import Word, Words
from qgbench.text.tokens import tokenize

TOKENS = ("passage_tokens", "question_tokens", "answer_token_start", "answer_token_end")
TAGS = ("passage_pos", "passage_ner", "question_pos")
AROUND_THE_SENTENCE = ("paragraph", "passage", "passage_start")

shared_word = lru_cache(1 << 18)(Word)  # a split's millions of words are few distinct ones


def tokenized(row: Row, whole_paragraph: bool) -> Words:
    """Give the row's tokens, with those of their tags that it holds."""
    tags = row.get("passage_pos") or repeat(""), row.get("passage_ner") or repeat("O")
    sentence = list(map(shared_word, row["passage_tokens"], *tags))
    question = list(map(shared_word, row["question_tokens"], row.get("question_pos") or repeat("")))
    start, end = row["answer_token_start"], row["answer_token_end"]
    before, answer, after = sentence[:start], sentence[start:end], sentence[end:]
    if whole_paragraph:
        paragraph, first = row["paragraph"], row["passage_start"]
        before = [*map(shared_word, tokenize(paragraph[:first])), *before]
        after += map(shared_word, tokenize(paragraph[first + len(row["passage"]) :]))
    return Words(before, answer, after, answer, question)


def untokenized(row: Row, whole_paragraph: bool) -> Words:
    """Give each part's text as one word, which needs no annotation and loses no space."""
    if whole_paragraph:
        text, start = row["paragraph"], row["answer_start"]
    else:
        text, start = row["passage"], row["answer_start"] - row["passage_start"]
    parts = text[:start], row["answer"], text[start + len(row["answer"]) :], row["question"]
    before, answer, after, question = ([Word(part.strip())] for part in parts)
    return Words(before, answer, after, answer, question)
