"""What the bundled codecs share: a row's words after their changes, and the way back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from qgbench.models.base import SPECIALS, Codec, Example, Row, Tables
from qgbench.models.changes import reading, switches
from qgbench.models.changes.own import OwnFunctions
from qgbench.models.changes.settings import TAGS, Changes, feature_key
from qgbench.models.changes.words import PARTS, Word, Words
from qgbench.models.vocabulary import Vocabulary, by_frequency, capitalize, recase
from qgbench.text.detokenize import detokenize


class Changer:
    """Makes the changes that some settings choose, always in the same order."""

    def __init__(self, settings: Changes) -> None:
        self.settings = settings
        self._own = OwnFunctions(settings)

    def unmasked(self, row: Row) -> Words:
        """Make every change but the mask. Tables learnt from these are the same with it."""
        settings = self.settings
        words = self._own.add_features(reading.tokenized(row, settings.reads_paragraph))
        if settings.placeholders and settings.entity_unit == "word":
            words = switches.hide_entity_words(words)
        elif settings.placeholders:
            words = switches.hide_mentions(words, row)
        if settings.word_transformation:
            words = switches.transform_words(words, row)
        return self._own.change(words)

    def masked(self, words: Words) -> Words:
        return switches.mask_answer(words) if self.settings.mask_answer else words


class ChangingCodec(Codec, ABC):
    """A codec that encodes `changed(row)`, and decodes through `undone`."""

    def __init__(self, settings: Changes, tables: Tables) -> None:
        self.settings = settings
        self.changer = Changer(settings)
        self.symbols: list[str] = tables.get("symbols", [])
        keys = map(feature_key, settings.features)
        self._features = {key: Vocabulary(tables[key]) for key in keys}
        self.feature_sizes = {key: len(table) for key, table in self._features.items()}

    @classmethod
    def columns_for(cls, settings: Any) -> list[str]:
        by_mention = settings.placeholders and settings.entity_unit == "mention"
        return [
            *reading.TOKENS,
            *(reading.TAGS if settings.needs_tags else ()),
            *(reading.AROUND_THE_SENTENCE if settings.reads_paragraph else ()),
            *(switches.ROOTS if settings.word_transformation else ()),
            *(switches.MENTIONS if by_mention else ()),
        ]

    def changed(self, row: Row) -> Words:
        return self.changer.masked(self.changer.unmasked(row))

    def undone(self, words: Words, generated: Sequence[str]) -> list[str]:
        """Undo a row's changes in a question. A placeholder that the row lacks is dropped."""
        tokens = words.undo(list(generated))
        if not self.settings.placeholders:
            return tokens
        literal = {word.text for word in words.passage if not word.is_symbol}
        kept = [t for t in tokens if t in literal or not switches.PLACEHOLDER.fullmatch(t)]
        self.dropped_placeholders += len(tokens) - len(kept)
        return kept

    def encode_features(self, words: Sequence[Word]) -> Example:
        """Give each feature's ids, for the word that each piece of the source is from."""
        return {key: table.encode(_values(words, key)) for key, table in self._features.items()}


class WordCodec(ChangingCodec, ABC):
    """A codec of whole words in lower case."""

    def __init__(self, settings: Changes, tables: Tables) -> None:
        super().__init__(settings, tables)
        self.words = tables["words"]
        self.vocabulary = Vocabulary(self.words)
        self.capitals = {word.lower(): word for word in tables["capitals"]}

    @classmethod
    def columns_for(cls, settings: Any) -> list[str]:
        return list(dict.fromkeys([*super().columns_for(settings), "passage_pos"]))

    @abstractmethod
    def tokens(self, words: Words, ids: Sequence[int]) -> tuple[list[str], list[str]]:
        """Give the source's tokens and the generated ones, as the model has them."""

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        words = self.changed(row)
        column = "passage_roots" if self.settings.word_transformation else "passage_tokens"
        cased = recase(self.tokens(words, ids)[1], row, column, self.capitals)
        return capitalize(detokenize(self.undone(words, cased)))


def fit_features(settings: Changes, rows: Iterable[Words]) -> Tables:
    """List the values that each feature has in the training rows."""
    if not settings.features:
        return {}
    passages = [switches.without_types(words.passage) for words in rows]
    return {
        key: [*SPECIALS, *by_frequency(_values(passage, key) for passage in passages)]
        for key in map(feature_key, settings.features)
    }


def own_symbols(settings: Changes, rows: Iterable[Row]) -> Tables:
    """List the symbols that the user's changes bring, for a codec that would split them."""
    if not settings.changes:
        return {}
    changed = map(Changer(settings).unmasked, rows)
    words = (word for each in changed for part in PARTS for word in getattr(each, part))
    symbols = {word.text for word in switches.without_types(words) if word.is_symbol}
    return {"symbols": sorted(each for each in symbols if not switches.PLACEHOLDER.fullmatch(each))}


def _values(words: Iterable[Word], key: str) -> Iterable[str]:
    if key in TAGS:
        return map(attrgetter(key), words)
    return (word.features.get(key, "") for word in words)
