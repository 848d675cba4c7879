"""Every annotation column of a batch of rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from qgbench.annotate.entities import Mention, replace_entities
from qgbench.annotate.masking import answer_columns
from qgbench.annotate.tagger import Tagger, Tags, Tokenized
from qgbench.annotate.transform import split_word
from qgbench.text.tokens import tokenize

# A tagger's memory grows with a text's length. No real sentence comes near this.
_TOKENS_AT_ONCE = 1000


class _Annotated(NamedTuple):
    text: Tokenized
    tags: Tags
    roots: list[str]
    types: list[str]


def annotate(
    rows: Sequence[Mapping[str, Any]], tagger: Tagger, labels: Collection[str]
) -> list[dict[str, Any]]:
    """Add the annotations to rows that have a passage. Entities of `labels` get placeholders."""
    passages = _annotate_once((row["passage"] for row in rows), tagger, entities=True)
    questions = _annotate_once((row["question"] for row in rows), tagger, entities=False)
    return [
        {**row, **_columns(row, passages[row["passage"]], questions[row["question"]], labels)}
        for row in rows
    ]


def _annotate_once(texts: Iterable[str], tagger: Tagger, entities: bool) -> dict[str, _Annotated]:
    distinct = [Tokenized.of(text) for text in dict.fromkeys(texts)]
    annotated = {}
    for text, tags in zip(distinct, _tag_in_parts(distinct, tagger, entities), strict=True):
        pairs = list(map(split_word, text.tokens, tags.pos))
        roots = [root for root, _ in pairs]
        types = [kind for _, kind in pairs]
        annotated[text.text] = _Annotated(text, tags, roots, types)
    return annotated


def _tag_in_parts(texts: Sequence[Tokenized], tagger: Tagger, entities: bool) -> list[Tags]:
    tags = [Tags([], []) for _ in texts]
    parts = []
    owners = []  # for each part, its text's tags
    for text, own_tags in zip(texts, tags, strict=True):
        for first in range(0, len(text.tokens), _TOKENS_AT_ONCE):
            part = slice(first, first + _TOKENS_AT_ONCE)
            parts.append(Tokenized(text.text, text.spans[part], text.tokens[part]))
            owners.append(own_tags)
    for own_tags, found in zip(owners, tagger.tag(parts, entities), strict=True):
        before = len(own_tags.pos)
        own_tags.pos.extend(found.pos)
        for start, end, label in found.mentions:
            own_tags.mentions.append(Mention(before + start, before + end, label))
    return tags


def _columns(
    row: Mapping[str, Any], passage: _Annotated, question: _Annotated, labels: Collection[str]
) -> dict[str, Any]:
    text, spans, tokens = passage.text
    of_answer = answer_columns(row, spans, tokens, tokenize)
    has_span = row["answer_start"] is not None
    answer = (
        (of_answer["answer_token_start"], of_answer["answer_token_end"]) if has_span else (0, 0)
    )
    ner = ["O"] * len(tokens)
    for start, end, label in passage.tags.mentions:
        ner[start:end] = [label] * (end - start)
    named = [mention for mention in passage.tags.mentions if mention.label in labels]
    replaced = replace_entities(text, spans, named, answer, question.text.tokens)
    return {
        "passage_tokens": tokens,
        "passage_pos": passage.tags.pos,
        "passage_ner": ner,
        **of_answer,
        "question_tokens": question.text.tokens,
        "question_pos": question.tags.pos,
        "passage_roots": passage.roots,
        "passage_types": passage.types,
        "question_roots": question.roots,
        "question_types": question.types,
        "entities": replaced.table,
        "passage_placeholders": replaced.passage if has_span else None,
        "answer_placeholders": replaced.answer if has_span else None,
        "question_placeholders": replaced.question,
    }
