"""What the models with pretrained weights share: settings, and a tokeniser kept as JSON."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import Share
from qgbench.models.changes.settings import Changes

RANDOM = "random"  # a tiny model with a vocabulary from the training rows
_FEWEST_ORDINARY_PIECES = 20


@dataclass(frozen=True)
class PretrainedSettings(Changes):
    weights: str
    input: Literal["sentence", "paragraph"]
    max_source: Annotated[int, Ge(16)]
    max_target: Annotated[int, Ge(2)]
    dropout: Share
    label_smoothing: Share

    @property
    def reads_paragraph(self) -> bool:
        return self.input == "paragraph"


def stored_tokenizer(tokenizer: Any, name: str) -> dict[str, Any]:
    """Turn a `transformers` tokeniser into JSON, so that a run's folder needs nothing else."""
    # Without its files, a folder gets a tokeniser that knows only special tokens.
    ordinary = len(tokenizer.get_vocab()) - len(tokenizer.added_tokens_decoder)
    if ordinary < _FEWEST_ORDINARY_PIECES or not hasattr(tokenizer, "backend_tokenizer"):
        raise QGBenchError(
            f"The model {name} has no tokeniser that the `tokenizers` library can read. Add its "
            "tokenizer.json, or choose another model."
        )
    return dict(json.loads(tokenizer.backend_tokenizer.to_str()))


def read_tokenizer(stored: dict[str, Any]) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_str(json.dumps(stored | {"truncation": None, "padding": None}))


def end_id(tokenizer: Any) -> int | None:
    """Give the id that ends a text. BERT's kind of tokeniser has only a separator."""
    found = tokenizer.sep_token_id if tokenizer.eos_token is None else tokenizer.eos_token_id
    return None if found is None else int(found)
