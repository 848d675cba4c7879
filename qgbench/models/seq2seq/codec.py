"""Rows as the seq2seq models see them: lower-cased words, with the answer apart as well."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from qgbench.annotate.masking import MASK
from qgbench.base.validation import Natural, Positive, Share
from qgbench.models.base import END, PAD, SPECIALS, UNK, Example, Row, Tables
from qgbench.models.changes.codec import Changer, WordCodec, fit_features
from qgbench.models.changes.settings import Changes
from qgbench.models.changes.words import Word, Words, lowered, texts
from qgbench.models.vocabulary import (
    answer_places,
    by_frequency,
    first_distinct,
    usual_capitals,
    window,
)

_USUAL_CASE_WORDS = 10_000


@dataclass(frozen=True)
class Seq2seqSettings(Changes):
    answer_position: bool  # each passage token is marked as in or out of the answer
    answer_start: bool  # the decoder starts from the answer encoder
    keyword_layers: Natural
    retrieval: bool  # words are scored by their embeddings, not by a layer of their own
    max_source: Positive
    vocabulary: Positive
    embedding: Positive
    feature: Positive
    hidden: Positive  # per direction; the decoder is twice as wide
    dropout: Share
    attend: Literal["before", "after"] = "after"  # the decoder reads the previous word
    read_context: bool = True  # words are scored from the context too, not the state alone


class Seq2seqCodec(WordCodec):
    banned = (PAD, UNK, len(SPECIALS))  # the mask follows the special tokens

    @classmethod
    def fit(cls, settings: Seq2seqSettings, rows: Sequence[Row]) -> Tables:
        changed = list(map(Changer(settings).unmasked, rows))
        passages = dict.fromkeys(tuple(lowered(each.passage)) for each in changed)
        frequent = by_frequency(chain(passages, (lowered(each.question) for each in changed)))
        words = first_distinct(
            [*SPECIALS, MASK, *frequent], len(SPECIALS) + 1 + settings.vocabulary
        )
        questions = (texts(each.question) for each in changed)
        capitals = usual_capitals(questions, words[:_USUAL_CASE_WORDS])
        return {"words": words, "capitals": capitals, **fit_features(settings, changed)}

    def encode(self, row: Row) -> Example:
        words = self.changed(row)
        passage, position = self._source(words)
        return {
            "source": self.vocabulary.encode(lowered(passage)),
            "position": position,
            "answer": self.vocabulary.encode(lowered(words.answer[: self.settings.max_source])),
            "target": [*self.vocabulary.encode(lowered(words.question)), END],
            **self.encode_features(passage),
        }

    def tokens(self, words: Words, ids: Sequence[int]) -> tuple[list[str], list[str]]:
        return lowered(self._source(words)[0]), [self.words[index] for index in ids]

    def _source(self, words: Words) -> tuple[list[Word], list[int]]:
        """Give the passage in a window around the answer, and each word's place relative to it."""
        start, size = len(words.before), len(words.inside)
        position = answer_places(start, size, len(words.after))
        kept = window(len(position), start, start + size, self.settings.max_source)
        return words.passage[kept], position[kept]
