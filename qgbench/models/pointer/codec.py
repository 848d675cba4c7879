"""Rows as the pointer models see them: lower-cased words or roots, features and copy slots.

The output vocabulary is the start of the input vocabulary, so the two share ids.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from qgbench.annotate.transform import TAG_OF_TYPE, interleave, restore_words
from qgbench.base.validation import Positive, Share, require
from qgbench.models.base import END, SPECIALS, UNK, Example, Row, Tables, WordCodec
from qgbench.models.copying import copy_slots
from qgbench.models.vocabulary import (
    BEGINS,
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
from qgbench.text.tokens import lower


@dataclass(frozen=True)
class PointerSettings:
    word_transformation: bool
    max_source: Positive
    vocabulary: Positive
    output_words: Positive
    embedding: Positive
    feature: Positive
    hidden: Positive
    dropout: Share

    def __post_init__(self) -> None:
        require((self.output_words <= self.vocabulary, "output_words can't exceed vocabulary."))


class PointerCodec(WordCodec):
    def __init__(self, settings: PointerSettings, tables: Tables) -> None:
        self.settings = settings
        self.words = tables["words"]
        self.vocabulary = Vocabulary(self.words)
        self.pos = Vocabulary(tables["pos"])
        self.ner = Vocabulary(tables["ner"])
        self.capitals = {word.lower(): word for word in tables["capitals"]}
        self.types = len(_types(settings))
        self.outputs = len(tables["output_words"]) + self.types
        self._generated = Vocabulary(self.words[: self.outputs]).ids

    @classmethod
    def columns_for(cls, settings: PointerSettings) -> list[str]:
        kinds = ("roots", "types") if settings.word_transformation else ("tokens",)
        words = [f"{side}_{kind}" for side in ("passage", "question") for kind in kinds]
        return [*words, "passage_pos", "passage_ner", "answer_token_start", "answer_token_end"]

    @classmethod
    def fit(cls, settings: PointerSettings, rows: Sequence[Row]) -> Tables:
        questions = [row[_column(settings, "question")] for row in rows]
        passages = dict.fromkeys(tuple(row[_column(settings, "passage")]) for row in rows)
        frequent = by_frequency(map(lower, chain(passages, questions)))
        asked = by_frequency(map(lower, questions)) if settings.word_transformation else frequent
        generated = [*SPECIALS, *asked[: settings.output_words]]
        start = [*generated, *_types(settings)]
        size = len(SPECIALS) + len(_types(settings)) + settings.vocabulary
        return {
            "output_words": generated,
            "words": first_distinct([*start, *frequent], size),
            "pos": [*SPECIALS, *by_frequency(row["passage_pos"] for row in rows)],
            "ner": [*SPECIALS, *by_frequency(row["passage_ner"] for row in rows)],
            "capitals": usual_capitals(questions, generated),
        }

    def encode(self, row: Row) -> Example:
        pieces, owners = self._source(row)
        start, end = row["answer_token_start"], row["answer_token_end"]
        answer = [INSIDE if start <= owner < end else OUTSIDE for owner in owners]
        answer[answer.index(INSIDE)] = BEGINS
        slots = copy_slots(pieces, self._generated)

        def output_id(piece: str) -> int:
            return self._generated.get(piece, slots.get(piece, UNK))

        return {
            "source": self.vocabulary.encode(pieces),
            "answer": answer,
            "pos": self.pos.encode(row["passage_pos"][owner] for owner in owners),
            "ner": self.ner.encode(row["passage_ner"][owner] for owner in owners),
            "copies": [output_id(piece) for piece in pieces],
            "target": [*map(output_id, self._pieces(row, "question")), END],
        }

    def tokens(self, row: Row, ids: Sequence[int]) -> tuple[list[str], list[str]]:
        source, _ = self._source(row)
        return source, [
            self.words[i] if i < self.outputs else source[i - self.outputs] for i in ids
        ]

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        _, pieces = self.tokens(row, ids)
        cased = recase(pieces, row, _column(self.settings, "passage"), self.capitals)
        return capitalize(detokenize(restore_words(cased)))

    def _pieces(self, row: Row, side: str) -> list[str]:
        words = lower(row[_column(self.settings, side)])
        return interleave(words, row[f"{side}_types"]) if self.types else words

    def _source(self, row: Row) -> tuple[list[str], list[int]]:
        """The passage's pieces in a window around the answer, and the token that each is from."""
        pieces = self._pieces(row, "passage")
        kinds = row["passage_types"] if self.types else [""] * len(pieces)
        owners = [place for place, kind in enumerate(kinds) for _ in range(2 if kind else 1)]
        start = owners.index(row["answer_token_start"])
        end = owners.index(row["answer_token_end"] - 1) + 1
        kept = window(len(pieces), start, end, self.settings.max_source)
        return pieces[kept], owners[kept]


def _types(settings: PointerSettings) -> list[str]:
    return list(TAG_OF_TYPE) if settings.word_transformation else []


def _column(settings: PointerSettings, side: str) -> str:
    return f"{side}_roots" if settings.word_transformation else f"{side}_tokens"
