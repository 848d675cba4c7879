"""Every annotation column of a batch of rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from qgbench.annotate.entities import replace_entities
from qgbench.annotate.masking import covering_tokens, mask
from qgbench.annotate.tagger import Tagger, Tags, Tokenized
from qgbench.annotate.transform import split_word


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
    for text, tags in zip(distinct, tagger.tag(distinct, entities), strict=True):
        pairs = list(map(split_word, text.tokens, tags.pos))
        roots, types = [root for root, _ in pairs], [kind for _, kind in pairs]
        annotated[text.text] = _Annotated(text, tags, roots, types)
    return annotated


def _columns(
    row: Mapping[str, Any], passage: _Annotated, question: _Annotated, labels: Collection[str]
) -> dict[str, Any]:
    text, spans, tokens = passage.text
    start = row["answer_start"] - row["passage_start"]
    end = start + len(row["answer"])
    answer = first, last = covering_tokens(spans, start, end)
    ner = ["O"] * len(tokens)
    for mention in passage.tags.mentions:
        ner[mention.start : mention.end] = [mention.label] * (mention.end - mention.start)
    named = [mention for mention in passage.tags.mentions if mention.label in labels]
    replaced = replace_entities(text, spans, named, answer, question.text.tokens)
    return {
        "passage_tokens": tokens,
        "passage_pos": passage.tags.pos,
        "passage_ner": ner,
        "answer_token_start": first,
        "answer_token_end": last,
        "answer_widened": spans[first][0] < start or end < spans[last - 1][1],
        "answer_tokens": tokens[first:last],
        "question_tokens": question.text.tokens,
        "question_pos": question.tags.pos,
        "passage_roots": passage.roots,
        "passage_types": passage.types,
        "question_roots": question.roots,
        "question_types": question.types,
        "masked_tokens": mask(tokens, answer),
        "entities": replaced.table,
        "passage_placeholders": replaced.passage,
        "answer_placeholders": replaced.answer,
        "question_placeholders": replaced.question,
    }
