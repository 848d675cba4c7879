"""Every annotation column of a batch of rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from qgbench.annotate.entities import Mention, replace_entities
from qgbench.annotate.masking import covering_tokens, mask
from qgbench.annotate.tagger import Tagger, Tags, Tokenized
from qgbench.annotate.transform import split_word
from qgbench.text.tokens import tokenize

# A tagger's memory grows with a text's length. No real sentence comes near this.
_TOKENS_AT_ONCE = 1000
_OF_A_SPAN = """answer_token_start answer_token_end masked_tokens passage_placeholders
    answer_placeholders""".split()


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
        roots, types = [root for root, _ in pairs], [kind for _, kind in pairs]
        annotated[text.text] = _Annotated(text, tags, roots, types)
    return annotated


def _tag_in_parts(texts: Sequence[Tokenized], tagger: Tagger, entities: bool) -> list[Tags]:
    size = _TOKENS_AT_ONCE
    places = [
        (at, first) for at, text in enumerate(texts) for first in range(0, len(text.tokens), size)
    ]
    parts = [
        Tokenized(texts[at].text, texts[at].spans[n : n + size], texts[at].tokens[n : n + size])
        for at, n in places
    ]
    tags = [Tags([], []) for _ in texts]
    for (at, first), part in zip(places, tagger.tag(parts, entities), strict=True):
        tags[at].pos.extend(part.pos)
        tags[at].mentions.extend(
            Mention(first + a, first + b, label) for a, b, label in part.mentions
        )
    return tags


def _columns(
    row: Mapping[str, Any], passage: _Annotated, question: _Annotated, labels: Collection[str]
) -> dict[str, Any]:
    text, spans, tokens = passage.text
    has_span = row["answer_start"] is not None
    start = row["answer_start"] - row["passage_start"] if has_span else 0
    end = start + len(row["answer"])
    answer = first, last = covering_tokens(spans, start, end) if has_span else (0, 0)
    ner = ["O"] * len(tokens)
    for mention in passage.tags.mentions:
        ner[mention.start : mention.end] = [mention.label] * (mention.end - mention.start)
    named = [mention for mention in passage.tags.mentions if mention.label in labels]
    replaced = replace_entities(text, spans, named, answer, question.text.tokens)
    columns = {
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
    if has_span:
        return columns
    return (
        columns
        | dict.fromkeys(_OF_A_SPAN)
        | {"answer_widened": False, "answer_tokens": tokenize(row["answer"])}
    )
