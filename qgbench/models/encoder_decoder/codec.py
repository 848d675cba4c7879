"""Rows as an encoder-decoder sees them: "generate question: It fell in <hl> 1453 <hl> .".

With the answer mask it is "generate question: <hl> 1453 <hl> It fell in <extra_id_0> .".
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qgbench.annotate.masking import MASK
from qgbench.base.errors import QGBenchError
from qgbench.base.validation import require
from qgbench.models.base import Codec, Example, Row, Tables
from qgbench.models.changes.settings import Changes
from qgbench.models.changes.words import Word, Words, texts, untokenized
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


@dataclass(frozen=True)
class HighlightSettings(PretrainedSettings, Changes):
    prefix: str
    highlight: str

    def __post_init__(self) -> None:
        require((len(self.highlight.split()) == 1, "highlight must be one token, such as <hl>."))


class HighlightCodec(Codec):
    def __init__(self, settings: HighlightSettings, tables: Tables) -> None:
        self.settings = settings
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
        text = ["passage", "passage_start"] if settings.input == "sentence" else ["paragraph"]
        return [*text, "answer", "answer_start", "question"]

    @classmethod
    def fit(cls, settings: HighlightSettings, rows: Sequence[Row]) -> Tables:
        if settings.weights == RANDOM:
            context = "paragraph" if settings.input == "paragraph" else "passage"
            seen = (f"{settings.prefix} {row[context]} {row['question']}" for row in rows)
            config, tokenizer = tiny_t5(by_frequency(map(tokenize, seen)))
        else:
            config, tokenizer = describe_encoder_decoder(settings.weights)
        highlight_is_new = settings.highlight not in tokenizer.get_vocab()
        if settings.highlight not in tokenizer.get_added_vocab():  # so that it is never split
            tokenizer.add_tokens([settings.highlight], special_tokens=True)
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
        }

    def encode(self, row: Row) -> Example:
        words = self.settings.apply(untokenized(row, self.settings.input == "paragraph"))
        source = self._source(words)
        question = self._encode(_text(words.question)).ids
        target = [*question[: self.settings.max_target - 1], self.end]
        # 0 is an ordinary id in some vocabularies, so it can't mark the padding.
        return {
            "source": source,
            "target": target,
            "real_source": [1] * len(source),
            "real_target": [1] * len(target),
        }

    def _source(self, words: Words) -> list[int]:
        if self.settings.mask_answer:
            return self._separated(words)
        return self._highlighted(words)

    def _separated(self, words: Words) -> list[int]:
        """Encode the prefix, the highlighted answer, and as much as fits around the mask."""
        prefix = self._encode(self.settings.prefix.strip()).ids
        opens, closes = [*self.tables["source_opens"], *prefix], self.tables["source_closes"]
        room = max(4, self.settings.max_source - len(opens) - len(closes)) - 2
        before, answer, after = (
            self._encode(f" {text}").ids if (text := _text(part)) else []
            for part in (words.before, words.answer, words.after)
        )
        passage = [*before, self.tables["mask"], *after]
        answer = answer[: max(room // 2, room - len(passage))]
        kept = window(len(passage), len(before), len(before) + 1, room - len(answer))
        return [*opens, self.highlight, *answer, self.highlight, *passage[kept], *closes]

    def _highlighted(self, words: Words) -> list[int]:
        """Encode the prefix, and as much as fits of the text around the highlighted answer."""
        prefix = self.settings.prefix.strip()
        mark = self.settings.highlight
        before, answer, after = map(_text, (words.before, words.inside, words.after))
        up_to_first_mark = " ".join(part for part in (prefix, before, mark) if part)
        up_to_last_mark = f"{up_to_first_mark} {answer} {mark}"
        whole = self._encode(f"{up_to_last_mark} {after}".rstrip())

        prefix_size = len(self._encode(prefix).ids)
        opens = [*self.tables["source_opens"], *whole.ids[:prefix_size]]
        closes = self.tables["source_closes"]
        room = max(3, self.settings.max_source - len(opens) - len(closes))

        ids = whole.ids[prefix_size:]
        first = whole.char_to_token(len(up_to_first_mark) - 1) - prefix_size
        last = whole.char_to_token(len(up_to_last_mark) - 1) - prefix_size
        end = min(last, first + room - 1)  # a very long answer is cut, and keeps both marks
        ids = ids[:end] + ids[last:]
        return [*opens, *ids[window(len(ids), first, end + 1, room)], *closes]

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(list(ids)).split())

    def _encode(self, text: str) -> Any:
        return self.tokenizer.encode(text, add_special_tokens=False)


def _text(words: Sequence[Word]) -> str:
    return detokenize(texts(words))


def _mask_token(tokenizer: Any) -> int:
    """Give the token that hid text in pretraining: BART's, T5's first, or else a new one."""
    vocabulary = tokenizer.get_vocab()
    token = next((t for t in (tokenizer.mask_token, "<extra_id_0>") if t in vocabulary), MASK)
    tokenizer.add_tokens([token], special_tokens=True)
    return int(tokenizer.convert_tokens_to_ids(token))
