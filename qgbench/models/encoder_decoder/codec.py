"""Rows as an encoder-decoder sees them: "generate question: It fell in <hl> 1453 <hl> .".

With the answer mask it is "generate question: <hl> 1453 <hl> It fell in <extra_id_0> .".
"""

import json
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qgbench.annotate.masking import MASK
from qgbench.annotate.transform import TAG_OF_TYPE
from qgbench.base.errors import QGBenchError
from qgbench.base.validation import require
from qgbench.models.base import Example, Row, Tables
from qgbench.models.changes.codec import Changer, ChangingCodec, fit_features, own_symbols
from qgbench.models.changes.reading import untokenized
from qgbench.models.changes.switches import PLACEHOLDER
from qgbench.models.changes.words import Word, Words, texts
from qgbench.models.encoder_decoder.weights import (
    describe_encoder_decoder,
    source_frame,
    target_opening,
)
from qgbench.models.pretrained import (
    RANDOM,
    PretrainedSettings,
    end_id,
    read_tokenizer,
    stored_tokenizer,
)
from qgbench.models.tiny import tiny_t5
from qgbench.models.vocabulary import by_frequency, window
from qgbench.text.detokenize import detokenize
from qgbench.text.tokens import tokenize

_Piece = tuple[int, Word]  # an id, and the word that it is from
_NO_WORD = Word("")


@dataclass(frozen=True)
class HighlightSettings(PretrainedSettings):
    prefix: str
    highlight: str

    def __post_init__(self) -> None:
        require((len(self.highlight.split()) == 1, "highlight must be one token, such as <hl>."))


class HighlightCodec(ChangingCodec):
    def __init__(self, settings: HighlightSettings, tables: Tables) -> None:
        super().__init__(settings, tables)
        self.tables = tables
        self.tokenizer = read_tokenizer(tables["tokenizer"])
        size = max(self.tokenizer.get_vocab().values()) + 1
        self.words = [self.tokenizer.id_to_token(index) for index in range(size)]
        self.end = tables["end"]
        self.unknown = tables["unknown"]
        self.highlight = self.tokenizer.token_to_id(settings.highlight)
        added = self.tokenizer.get_added_tokens_decoder()
        specials = {index for index, token in added.items() if token.special}
        without_a_piece = range(size, tables["config"]["vocab_size"])
        self.banned = sorted({*specials, *without_a_piece, self.highlight} - {self.end})

    @classmethod
    def columns_for(cls, settings: HighlightSettings) -> list[str]:
        if settings.needs_tags:
            return list(dict.fromkeys([*super().columns_for(settings), "passage", "question"]))
        text = ["paragraph"] if settings.reads_paragraph else ["passage", "passage_start"]
        return [*text, "answer", "answer_start", "question"]

    @classmethod
    def fit(cls, settings: HighlightSettings, rows: Sequence[Row]) -> Tables:
        if settings.weights == RANDOM:
            context = "paragraph" if settings.reads_paragraph else "passage"
            seen = (f"{settings.prefix} {row[context]} {row['question']}" for row in rows)
            config, tokenizer = tiny_t5(by_frequency(map(tokenize, seen)))
        else:
            config, tokenizer = describe_encoder_decoder(settings.weights)
        highlight_is_new = settings.highlight not in tokenizer.get_vocab()
        if settings.highlight not in tokenizer.get_added_vocab():  # so that it is never split
            tokenizer.add_tokens([settings.highlight], special_tokens=True)
        symbols = own_symbols(settings, rows)
        types = list(TAG_OF_TYPE) if settings.word_transformation else []
        tokenizer.add_tokens([*types, *symbols.get("symbols", [])])
        mask = {"mask": _mask_token(tokenizer)} if settings.mask_answer else {}
        positions = getattr(config, "max_position_embeddings", None)
        if positions and settings.max_source > positions:
            raise QGBenchError(f"{settings.weights} has {positions} positions. Lower max_source.")
        config.vocab_size = max(config.vocab_size, len(tokenizer))
        stored = stored_tokenizer(tokenizer, settings.weights)
        source_opens, source_closes = source_frame(tokenizer)
        return {
            # Without the path that it came from, since a run's folder may be shared.
            "config": json.loads(config.to_json_string(use_diff=False)) | {"_name_or_path": ""},
            "tokenizer": stored,
            "tied": True,  # until the weights show otherwise
            "highlight_is_new": highlight_is_new,
            "source_opens": source_opens,
            "source_closes": source_closes,
            "target_opens": target_opening(config, tokenizer),
            "end": end_id(tokenizer),
            "unknown": tokenizer.unk_token_id,
            **mask,
            **symbols,
            **fit_features(settings, map(Changer(settings).unmasked, rows)),
        }

    def changed(self, row: Row) -> Words:
        if self.settings.needs_tags:
            return super().changed(row)
        return self.changer.masked(untokenized(row, self.settings.reads_paragraph))

    def encode(self, row: Row) -> Example:
        words = self.changed(row)
        pieces = self._separated(words) if self.settings.mask_answer else self._highlighted(words)
        source = [index for index, _ in pieces]
        question = self._encode(_text(words.question)).ids
        target = [*question[: self.settings.max_target - 1], self.end]
        # 0 is an ordinary id in some vocabularies, so it can't mark the padding.
        return {
            "source": source,
            "target": target,
            "real_source": [1] * len(source),
            "real_target": [1] * len(target),
            **self.encode_features([word for _, word in pieces]),
        }

    def _separated(self, words: Words) -> list[_Piece]:
        """Encode the prefix, the highlighted answer, and as much as fits around the mask."""
        prefix = self._encode(self.settings.prefix.strip()).ids
        opens, closes = [*self.tables["source_opens"], *prefix], self.tables["source_closes"]
        room = max(4, self.settings.max_source - len(opens) - len(closes)) - 2
        before, answer, after = (
            self._pieces(self._encode(f" {text}"), f" {text}", part)
            if (text := _text(part))
            else []
            for part in (words.before, words.answer, words.after)
        )
        passage = [*before, (self.tables["mask"], _NO_WORD), *after]
        answer = answer[: max(room // 2, room - len(passage))]
        kept = window(len(passage), len(before), len(before) + 1, room - len(answer))
        mark = self.highlight, _NO_WORD
        return _framed(opens, [mark, *answer, mark, *passage[kept]], closes)

    def _highlighted(self, words: Words) -> list[_Piece]:
        """Encode the prefix, and as much as fits of the text around the highlighted answer."""
        prefix = self.settings.prefix.strip()
        mark = self.settings.highlight
        before, answer, after = map(_text, (words.before, words.inside, words.after))
        up_to_first_mark = " ".join(part for part in (prefix, before, mark) if part)
        up_to_last_mark = f"{up_to_first_mark} {answer} {mark}"
        text = f"{up_to_last_mark} {after}".rstrip()
        whole = self._encode(text)

        prefix_size = len(self._encode(prefix).ids)
        opens = [*self.tables["source_opens"], *whole.ids[:prefix_size]]
        closes = self.tables["source_closes"]
        room = max(3, self.settings.max_source - len(opens) - len(closes))

        read = [Word(prefix), *words.before, Word(mark), *words.inside, Word(mark), *words.after]
        pieces = self._pieces(whole, text, read)[prefix_size:]
        first = whole.char_to_token(len(up_to_first_mark) - 1) - prefix_size
        last = whole.char_to_token(len(up_to_last_mark) - 1) - prefix_size
        end = min(last, first + room - 1)  # a very long answer is cut, and keeps both marks
        pieces = pieces[:end] + pieces[last:]
        return _framed(opens, pieces[window(len(pieces), first, end + 1, room)], closes)

    def _pieces(self, encoded: Any, text: str, words: Sequence[Word]) -> list[_Piece]:
        """Pair the ids of a text with the words that it was made of."""
        ends = [0]
        for word in words:
            ends.append(text.index(word.text, ends[-1]) + len(word.text))
        places = (bisect_right(ends, max(start, end - 1)) - 1 for start, end in encoded.offsets)
        owners = (words[min(place, len(words) - 1)] for place in places)
        return list(zip(encoded.ids, owners, strict=True))

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        text = " ".join(self.tokenizer.decode(list(ids)).split())
        if not self.settings.needs_tags:
            return text
        generated = _tokens(text, self.symbols)
        plain = self.undone(self.changed(row), generated)
        return text if plain == generated else detokenize(plain)

    def _encode(self, text: str) -> Any:
        return self.tokenizer.encode(text, add_special_tokens=False)


def _text(words: Sequence[Word]) -> str:
    return detokenize(texts(words))


def _framed(opens: list[int], pieces: list[_Piece], closes: list[int]) -> list[_Piece]:
    return [*((i, _NO_WORD) for i in opens), *pieces, *((i, _NO_WORD) for i in closes)]


def _tokens(text: str, symbols: Sequence[str]) -> list[str]:
    """Tokenise a generated question, and keep each symbol whole."""
    longest_first = sorted({*symbols, *TAG_OF_TYPE}, key=len, reverse=True)
    symbol = "|".join([PLACEHOLDER.pattern, *map(re.escape, longest_first)])
    parts = re.split(f"({symbol})", text)
    return [t for at, part in enumerate(parts) for t in ([part] if at % 2 else tokenize(part))]


def _mask_token(tokenizer: Any) -> int:
    """Give the token that hid text in pretraining: BART's, T5's first, or else a new one."""
    vocabulary = tokenizer.get_vocab()
    token = next((t for t in (tokenizer.mask_token, "<extra_id_0>") if t in vocabulary), MASK)
    tokenizer.add_tokens([token], special_tokens=True)
    return int(tokenizer.convert_tokens_to_ids(token))
