"""What the models with pretrained weights share: settings, and a tokeniser kept as JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge

from qgbench.base.errors import QGBenchError, some
from qgbench.base.validation import Share

RANDOM = "random"  # a tiny model with a vocabulary from the training rows


@dataclass(frozen=True)
class PretrainedSettings:
    weights: str
    input: Literal["sentence", "paragraph"]
    max_source: Annotated[int, Ge(16)]
    max_target: Annotated[int, Ge(2)]
    dropout: Share
    label_smoothing: Share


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
