"""Tiny stand-ins for pretrained models, with a vocabulary from the training rows."""

import json
from collections.abc import Sequence
from string import printable
from typing import Any

from qgbench.models.unilm.bert import BertShape

_WORDS = 1000


def tiny_bert(words: Sequence[str]) -> tuple[BertShape, dict[str, Any]]:
    """A shape and a tokeniser, for `words` with the most frequent first."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    characters = _characters(words)
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[unused1]", "[unused2]"]
    whole = [word for word in words[:_WORDS] if word.isalnum()]
    pieces = dict.fromkeys([*specials, *characters, *(f"##{c}" for c in characters), *whole])
    tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    shape = BertShape(
        len(pieces),
        hidden=64,
        layers=2,
        heads=4,
        inner=128,
        positions=512,
        segments=2,
        epsilon=1e-5,
    )
    return shape, json.loads(tokenizer.to_str())


def tiny_t5(words: Sequence[str]) -> tuple[Any, Any]:
    """A `transformers` configuration and tokeniser, for `words` with the most frequent first."""
    from transformers import T5Config, T5Tokenizer

    whole = [f"▁{word}" for word in words[:_WORDS] if word.isalnum()]
    pieces = ["<pad>", "</s>", "<unk>", "▁", *_characters(words), *whole]
    tokenizer = T5Tokenizer(vocab=[(piece, -1.0) for piece in dict.fromkeys(pieces)], extra_ids=0)
    sizes = {"d_model": 64, "d_kv": 16, "d_ff": 128, "num_layers": 1, "num_heads": 4}
    settings: dict[str, Any] = sizes | {"vocab_size": len(tokenizer), "decoder_start_token_id": 0}
    return T5Config(**settings), tokenizer


def _characters(words: Sequence[str]) -> list[str]:
    return sorted(c for c in {*printable, *"".join(words)} if not c.isspace())
