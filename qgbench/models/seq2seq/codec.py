"""Rows as the seq2seq models see them: lower-cased words, with entities as placeholders."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from qgbench.annotate.masking import MASK, mask, unmask
from qgbench.base.validation import Natural, Positive, Share
from qgbench.models.base import END, PAD, SPECIALS, UNK, Example, Row, Tables, WordCodec
from qgbench.models.vocabulary import (
    BEGINS,
    CLOSED_TAGS,
    INSIDE,
    OUTSIDE,
    Vocabulary,
    by_frequency,
    capitalize,
    first_distinct,
    recase,
    usual_capitals,
    window,
)
from qgbench.text.detokenize import detokenize

_USUAL_CASE_WORDS = 10_000


@dataclass(frozen=True)
class Seq2seqSettings:
    mask_answer: bool  # the passage has <a> in the answer's place
    answer_position: bool  # each passage token is marked as in or out of the answer
    answer_start: bool  # the decoder starts from the answer encoder
    keyword_layers: Natural
    retrieval: bool  # words are scored by their embeddings, not by a layer of their own
    placeholders: bool
    max_source: Positive
    vocabulary: Positive
    embedding: Positive
    feature: Positive
    hidden: Positive  # per direction; the decoder is twice as wide
    dropout: Share
    attend: Literal["before", "after"] = "after"  # the decoder reads the previous word
    entity_unit: Literal["mention", "word"] = "word"  # what a placeholder stands for
    read_context: bool = True  # words are scored from the context too, not the state alone


class Seq2seqCodec(WordCodec):
    banned = (PAD, UNK, len(SPECIALS))  # the mask follows the special tokens

    def __init__(self, settings: Seq2seqSettings, tables: Tables) -> None:
        self.settings = settings
        self.words = tables["words"]
        self.vocabulary = Vocabulary(self.words)
        self.capitals = {word.lower(): word for word in tables["capitals"]}

    @classmethod
    def columns_for(cls, settings: Seq2seqSettings) -> list[str]:
        if settings.placeholders and settings.entity_unit == "word":
            own = ["question_tokens", "passage_ner", "answer_token_start", "answer_token_end"]
        else:
            own = [*_columns(settings), "entities"]
        return [*own, "passage_tokens", "passage_pos"]

    @classmethod
    def fit(cls, settings: Seq2seqSettings, rows: Sequence[Row]) -> Tables:
        rows = [_with_entities(settings, row) for row in rows]
        texts = [_texts(settings, row) for row in rows]
        # Counted with the answer in place, so that every ablation gets the same vocabulary.
        passages = dict.fromkeys(tuple(unmask(masked, answer)) for masked, answer, _ in texts)
        frequent = by_frequency(chain(passages, (question for _, _, question in texts)))
        words = first_distinct(
            [*SPECIALS, MASK, *frequent], len(SPECIALS) + 1 + settings.vocabulary
        )
        questions = (row[_columns(settings)[-1]] for row in rows)
        return {"words": words, "capitals": usual_capitals(questions, words[:_USUAL_CASE_WORDS])}

    def encode(self, row: Row) -> Example:
        masked, answer, question = _texts(self.settings, _with_entities(self.settings, row))
        passage, position = self._source(masked, answer)
        return {
            "source": self.vocabulary.encode(passage),
            "position": position,
            "answer": self.vocabulary.encode(answer[: self.settings.max_source]),
            "target": [*self.vocabulary.encode(question), END],
        }

    def tokens(self, row: Row, ids: Sequence[int]) -> tuple[list[str], list[str]]:
        masked, answer, _ = _texts(self.settings, _with_entities(self.settings, row))
        return self._source(masked, answer)[0], [self.words[index] for index in ids]

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        row = _with_entities(self.settings, row)
        names = {
            entity["placeholder"]: " ".join(entity["text"].split()) for entity in row["entities"]
        }
        generated = [self.words[index] for index in ids]
        # Words are lower-cased, so anything with a capital is a placeholder.
        kept = [word for word in generated if word in names or word == word.lower()]
        self.dropped_placeholders += len(generated) - len(kept)
        cased = recase(kept, row, "passage_tokens", self.capitals)
        pairs = zip(kept, cased, strict=True)
        return capitalize(detokenize([names.get(word, written) for word, written in pairs]))

    def _source(self, masked: list[str], answer: list[str]) -> tuple[list[str], list[int]]:
        """The passage in a window around the answer, and each token's place relative to it."""
        passage = masked if self.settings.mask_answer else unmask(masked, answer)
        start = masked.index(MASK)
        end = start + 1 + len(passage) - len(masked)
        position = [OUTSIDE] * len(passage)
        position[start:end] = [BEGINS, *[INSIDE] * (end - start - 1)]
        kept = window(len(passage), start, end, self.settings.max_source)
        return passage[kept], position[kept]


def _with_entities(settings: Seq2seqSettings, row: Row) -> Row:
    """Give the row a placeholder for each word of an entity, if the settings ask for that."""
    if not settings.placeholders or settings.entity_unit == "mention":
        return row
    tokens = row["passage_tokens"]
    table = {}
    counts = Counter[str]()
    for token, tag, label in zip(tokens, row["passage_pos"], row["passage_ner"], strict=True):
        is_name = label != "O" and tag not in CLOSED_TAGS and token[0].isalnum()
        if is_name and token.lower() not in table:
            counts[label] += 1
            table[token.lower()] = {"placeholder": f"{label}_{counts[label]}", "text": token}

    def replaced(words: Sequence[str]) -> list[str]:
        return [table[w.lower()]["placeholder"] if w.lower() in table else w for w in words]

    passage = replaced(tokens)
    answer = (row["answer_token_start"], row["answer_token_end"])
    return {
        **row,
        "entities": list(table.values()),
        "passage_placeholders": mask(passage, answer),
        "answer_placeholders": passage[slice(*answer)],
        "question_placeholders": replaced(row["question_tokens"]),
    }


def _columns(settings: Seq2seqSettings) -> tuple[str, str, str]:
    if settings.placeholders:
        return "passage_placeholders", "answer_placeholders", "question_placeholders"
    return "masked_tokens", "answer_tokens", "question_tokens"


def _texts(settings: Seq2seqSettings, row: Row) -> list[list[str]]:
    """The masked passage, the answer and the question, in lower case but for the placeholders."""
    names = {entity["placeholder"] for entity in row["entities"]}
    return [[t if t in names else t.lower() for t in row[name]] for name in _columns(settings)]
