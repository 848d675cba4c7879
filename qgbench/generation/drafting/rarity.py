"""How rare a word is in English, which tells a term from a vague noun."""

import math
from functools import cache, lru_cache
from typing import Any

from qgbench.io.hub import load_tokenizer
from qgbench.metrics.qa_consistency import EXTRACTIVE

# RoBERTa's pieces are numbered from the most frequent, and a quiz has its tokeniser anyway.
_COMMON = 1000
_RARE = 20_000


@cache
def _tokenizer() -> Any:
    return load_tokenizer(EXTRACTIVE)


@lru_cache(maxsize=65_536)
def rarity(lemma: str) -> float:
    """Give 0 for a word such as "policy", about a half for "engine" and 1 for "antigen"."""
    pieces = _tokenizer()(f" {lemma.lower()}", add_special_tokens=False).input_ids
    rank = min(max(pieces[0], _COMMON), _RARE) if len(pieces) == 1 else _RARE
    return math.log(rank / _COMMON) / math.log(_RARE / _COMMON)
