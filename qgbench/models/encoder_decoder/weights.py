"""The configuration and the tokeniser of a Hugging Face encoder-decoder, checked for our use."""

from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.io.hub import load_config, load_tokenizer, wrong_shape
from qgbench.models.pretrained import end_id


def describe_encoder_decoder(name: str, commit: str | None = None) -> tuple[Any, Any]:
    """Load a model's configuration and tokeniser, and refuse a model of another kind."""
    from transformers import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING

    config = load_config(name, commit)
    needed = [getattr(config, key, None) for key in ("vocab_size", "decoder_start_token_id")]
    if type(config) not in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING or None in needed:
        raise QGBenchError(
            f"{name} is a '{config.model_type}' model, not an encoder-decoder for text. Choose "
            "one such as google-t5/t5-small, or use the unilm baseline for BERT."
        )
    tokenizer = load_tokenizer(name, commit)
    if len(tokenizer) > config.vocab_size:
        sizes = f"its tokeniser has {len(tokenizer):,} pieces for {config.vocab_size:,} embeddings"
        raise wrong_shape(name, [sizes])
    if end_id(tokenizer) is None:
        raise QGBenchError(f"The tokeniser of {name} has no end token. Choose another model.")
    return config, tokenizer


def source_frame(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Give the ids that the tokeniser puts before a source text, and those after it."""
    framed = tokenizer("a").input_ids
    bare = tokenizer("a", add_special_tokens=False).input_ids
    start = framed.index(bare[0])
    return framed[:start], framed[start + len(bare) :]


def target_opening(config: Any, tokenizer: Any) -> list[int]:
    """Give the ids before a question's first piece."""
    framed = tokenizer(text_target="a").input_ids
    bare = tokenizer("a", add_special_tokens=False).input_ids
    return [config.decoder_start_token_id, *framed[: framed.index(bare[0])]]
