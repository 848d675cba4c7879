"""Rows as an encoder-decoder sees them: "generate question: It fell in <hl> 1453 <hl> ."."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import require
from qgbench.models.base import Codec, Example, Row, Tables
from qgbench.models.encoder_decoder.weights import describe_encoder_decoder, target_opening
from qgbench.models.pretrained import RANDOM, PretrainedSettings, read_tokenizer, stored_tokenizer
from qgbench.models.tiny import tiny_t5
from qgbench.models.vocabulary import by_frequency, window
from qgbench.text.tokens import tokenize


@dataclass(frozen=True)
class HighlightSettings(PretrainedSettings):
    prefix: str
    highlight: str

    def __post_init__(self) -> None:
        require((len(self.highlight.split()) == 1, "highlight must be one token, such as <hl>."))


class HighlightCodec(Codec):
    def __init__(self, settings: HighlightSettings, tables: Tables) -> None:
        self.settings, self.tables = settings, tables
        self.tokenizer = read_tokenizer(tables["tokenizer"])
        known = range(max(self.tokenizer.get_vocab().values()) + 1)
        self.words = [self.tokenizer.id_to_token(index) for index in known]
        self.end, self.unknown = tables["end"], tables["unknown"]
        added = self.tokenizer.get_added_tokens_decoder()
        specials = {index for index, token in added.items() if token.special}
        spare = range(len(known), tables["config"]["vocab_size"])
        self.highlight = self.tokenizer.token_to_id(settings.highlight)
        self.banned = sorted({*specials, *spare, self.highlight} - {self.end})

    @classmethod
    def columns_for(cls, settings: HighlightSettings) -> list[str]:
        text = ["passage", "passage_start"] if settings.input == "sentence" else ["paragraph"]
        return [*text, "answer", "answer_start", "question"]

    @classmethod
    def fit(cls, settings: HighlightSettings, rows: Sequence[Row]) -> Tables:
        if settings.weights == RANDOM:
            texts = (f"{settings.prefix} {_context(settings, r)[0]} {r['question']}" for r in rows)
            config, tokenizer = tiny_t5(by_frequency(map(tokenize, texts)))
        else:
            config, tokenizer = describe_encoder_decoder(settings.weights)
        is_new = settings.highlight not in tokenizer.get_vocab()
        if settings.highlight not in tokenizer.get_added_vocab():  # so that it is never split
            tokenizer.add_tokens([settings.highlight], special_tokens=True)
        positions = getattr(config, "max_position_embeddings", None)
        if positions and settings.max_source > positions:
            raise QGBenchError(f"{settings.weights} has {positions} positions. Lower max_source.")
        config.vocab_size = max(config.vocab_size, len(tokenizer))
        stored = stored_tokenizer(tokenizer, settings.weights)
        source = tokenizer("a").input_ids
        (own, *_) = plain = tokenizer("a", add_special_tokens=False).input_ids
        return {
            "config": json.loads(config.to_json_string(use_diff=False)) | {"_name_or_path": ""},
            "tokenizer": stored,
            "tied": True,  # until the weights show otherwise
            "highlight_is_new": is_new,
            "source_opens": source[: source.index(own)],
            "source_closes": source[source.index(own) + len(plain) :],
            "target_opens": target_opening(config, tokenizer),
            "end": tokenizer.sep_token_id
            if tokenizer.eos_token is None
            else tokenizer.eos_token_id,
            "unknown": tokenizer.unk_token_id,
        }

    def encode(self, row: Row) -> Example:
        settings, mark = self.settings, self.settings.highlight
        text, start = _context(settings, row)
        before, after = text[:start].strip(), text[start + len(row["answer"]) :].strip()
        opening = " ".join(part for part in (settings.prefix.strip(), before, mark) if part)
        marked = f"{opening} {row['answer'].strip()} {mark}"
        whole = self._encode(f"{marked} {after}".rstrip())
        first, last = (whole.char_to_token(len(part) - 1) for part in (opening, marked))
        ids, fixed = whole.ids, len(self._encode(settings.prefix.strip()).ids)
        opens, closes = [*self.tables["source_opens"], *ids[:fixed]], self.tables["source_closes"]
        room = max(3, settings.max_source - len(opens) - len(closes))
        end = min(last, first + room - 1)  # a very long answer is cut, and keeps both marks
        ids = ids[fixed:end] + ids[last:]
        source = [*opens, *ids[window(len(ids), first - fixed, end + 1 - fixed, room)], *closes]
        target = [*self._encode(row["question"].strip()).ids[: settings.max_target - 1], self.end]
        # 0 is an ordinary id in some vocabularies, so it can't mark the padding.
        real = {"real_source": [1] * len(source), "real_target": [1] * len(target)}
        return {"source": source, "target": target, **real}

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(list(ids)).split())

    def _encode(self, text: str) -> Any:
        return self.tokenizer.encode(text, add_special_tokens=False)


def _context(settings: HighlightSettings, row: Row) -> tuple[str, int]:
    """The text that the model reads, and where the answer starts in it."""
    if settings.input == "paragraph":
        return row["paragraph"], row["answer_start"]
    return row["passage"], row["answer_start"] - row["passage_start"]
