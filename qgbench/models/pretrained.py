"""What the models with pretrained weights share: settings, and a tokeniser kept as JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from qgbench.config import require
from qgbench.errors import QGBenchError, some

RANDOM = "random"  # a tiny model with a vocabulary from the training rows


@dataclass(frozen=True)
class PretrainedSettings:
    weights: str
    input: Literal["sentence", "paragraph"]
    max_source: int
    max_target: int
    dropout: float
    label_smoothing: float

    def __post_init__(self) -> None:
        require(
            (self.max_source >= 16, "max_source must be at least 16."),
            (self.max_target > 1, "max_target must be above 1."),
            (0 <= self.dropout < 1, "dropout must be from 0 to below 1."),
            (0 <= self.label_smoothing < 1, "label_smoothing must be from 0 to below 1."),
        )


def stored_tokenizer(tokenizer: Any, name: str) -> dict[str, Any]:
    """A `transformers` tokeniser as JSON, so that a run's folder needs nothing else."""
    # Without its files, a folder gets a tokeniser that knows only special tokens.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer.get_vocab()) < 20 + len(
        tokenizer.added_tokens_decoder
    ):
        raise QGBenchError(
            f"The model {name} has no tokeniser that the `tokenizers` library can read. Add its "
            "tokenizer.json, or choose another model."
        )
    return dict(json.loads(tokenizer.backend_tokenizer.to_str()))


def read_tokenizer(stored: dict[str, Any]) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_str(json.dumps(stored | {"truncation": None, "padding": None}))


def wrong_shape(name: str, problems: Sequence[str]) -> QGBenchError:
    return QGBenchError(
        f"The weights of {name} don't fit its configuration: {some(problems)} "
        f"({len(problems)} in all). Check that its files belong to one model."
    )
