"""Rows as the pointer models see them: lower-cased words or roots, features and copy slots.

The output vocabulary is the start of the input vocabulary, so the two share ids. With the answer
mask, the answer follows the passage, and is never copied from there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from qgbench.annotate.masking import MASK
from qgbench.annotate.transform import TAG_OF_TYPE
from qgbench.base.validation import Positive, Share, require
from qgbench.models.base import END, PAD, SPECIALS, UNK, Example, Row, Tables
from qgbench.models.changes.codec import Changer, WordCodec, fit_features
from qgbench.models.changes.settings import TAGS, Changes
from qgbench.models.changes.switches import without_types
from qgbench.models.changes.words import Word, Words, lowered, texts
from qgbench.models.copying import copy_slots
from qgbench.models.vocabulary import (
    OUTSIDE,
    Vocabulary,
    answer_places,
    by_frequency,
    first_distinct,
    usual_capitals,
    window,
)


@dataclass(frozen=True, kw_only=True)
class PointerSettings(Changes):
    max_source: Positive
    vocabulary: Positive
    output_words: Positive
    embedding: Positive
    feature: Positive
    hidden: Positive
    dropout: Share
    answer_position: bool = True  # each source token is marked as in or out of the answer
    features: tuple[str, ...] = TAGS

    def __post_init__(self) -> None:
        require((self.output_words <= self.vocabulary, "output_words can't exceed vocabulary."))


class PointerCodec(WordCodec):
    def __init__(self, settings: PointerSettings, tables: Tables) -> None:
        super().__init__(settings, tables)
        self.types = len(_types(settings))
        self.outputs = len(tables["output_words"]) + self.types
        self._generated = Vocabulary(self.words[: self.outputs]).ids

    @classmethod
    def fit(cls, settings: PointerSettings, rows: Sequence[Row]) -> Tables:
        changed = list(map(Changer(settings).unmasked, rows))
        questions = [without_types(words.question) for words in changed]
        passages = (without_types(words.passage) for words in changed)
        distinct = {tuple(texts(passage)): passage for passage in passages}.values()
        frequent = by_frequency(map(lowered, chain(distinct, questions)))
        asked = by_frequency(map(lowered, questions)) if settings.word_transformation else frequent
        generated = [*SPECIALS, *asked[: settings.output_words]]
        symbols = [*_types(settings), *[MASK] * settings.mask_answer]
        size = len(SPECIALS) + len(symbols) + settings.vocabulary
        return {
            "output_words": generated,
            "words": first_distinct([*generated, *symbols, *frequent], size),
            **fit_features(settings, changed),
            "capitals": usual_capitals(map(texts, questions), generated),
        }

    def encode(self, row: Row) -> Example:
        words = self.changed(row)
        passage, apart, places = self._source(words)
        pieces = lowered(passage)
        slots = copy_slots(pieces, self._generated) | {MASK: PAD}

        def output_id(piece: str) -> int:
            return self._generated.get(piece, slots.get(piece, UNK))

        return {
            "source": self.vocabulary.encode(pieces + lowered(apart)),
            "answer": places,
            **self.encode_features(passage + apart),
            "copies": [*map(output_id, pieces), *[PAD] * len(apart)],
            "target": [*map(output_id, lowered(words.question)), END],
        }

    def tokens(self, words: Words, ids: Sequence[int]) -> tuple[list[str], list[str]]:
        passage, apart, _ = self._source(words)
        source = lowered(passage + apart)
        return source, [
            self.words[i] if i < self.outputs else source[i - self.outputs] for i in ids
        ]

    def _source(self, words: Words) -> tuple[list[Word], list[Word], list[int]]:
        """Give the passage in a window, any answer that follows it, and each word's place."""
        passage, limit = words.passage, self.settings.max_source
        start = len(words.before)
        end = start + len(words.inside)
        if self.settings.mask_answer:
            apart = words.answer[: max(limit // 2, limit - len(passage), 1)]
            passage = passage[window(len(passage), start, end, max(1, limit - len(apart)))]
            return passage, apart, [OUTSIDE] * len(passage) + answer_places(0, len(apart), 0)
        last_word = end - (words.inside[-1].text in TAG_OF_TYPE)
        kept = window(len(passage), start, last_word, limit)
        return passage[kept], [], answer_places(start, len(words.inside), len(words.after))[kept]


def _types(settings: PointerSettings) -> list[str]:
    return list(TAG_OF_TYPE) if settings.word_transformation else []
