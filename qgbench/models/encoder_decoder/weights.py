"""Hugging Face encoder-decoders, from a hub name or a folder. None may bring its own code."""

from typing import Any

import torch

from qgbench.base.errors import QGBenchError
from qgbench.io.hub import reading
from qgbench.models.pretrained import wrong_shape


def describe_encoder_decoder(name: str) -> tuple[Any, Any]:
    """A model's configuration and tokeniser."""
    from transformers import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING, AutoConfig, AutoTokenizer

    with reading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        for_text = type(config) in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
        needed = (getattr(config, key, None) for key in ("vocab_size", "decoder_start_token_id"))
        if not for_text or None in needed:
            raise QGBenchError(
                f"{name} is a '{config.model_type}' model, not an encoder-decoder for text. Choose "
                "one such as google-t5/t5-small, or use the unilm baseline for BERT."
            )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) > config.vocab_size:
        sizes = f"its tokeniser has {len(tokenizer):,} pieces for {config.vocab_size:,} embeddings"
        raise wrong_shape(name, [sizes])
    if tokenizer.eos_token_id is None and tokenizer.sep_token_id is None:
        raise QGBenchError(f"The tokeniser of {name} has no end token. Choose another model.")
    return config, tokenizer


def target_opening(config: Any, tokenizer: Any) -> list[int]:
    """The ids before a question's first piece."""
    target, own = tokenizer(text_target="a"), tokenizer("a", add_special_tokens=False).input_ids[0]
    return [config.decoder_start_token_id, *target.input_ids[: target.input_ids.index(own)]]


def load_whole(kind: Any, name: str) -> tuple[Any, list[str]]:
    """A model of one of the Auto classes, and the names of the weights that it leaves over."""
    with reading(name):
        network, found = kind.from_pretrained(
            name,
            dtype=torch.float32,
            weights_only=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,  # to name them ourselves
            output_loading_info=True,
        )
    problems = [f"{key} is missing" for key in found["missing_keys"]]
    problems += [f"{key} is {list(a)}, not {list(b)}" for key, a, b in found["mismatched_keys"]]
    if problems:
        raise wrong_shape(name, sorted(problems))
    return network, sorted(found["unexpected_keys"])
