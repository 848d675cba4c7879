"""A prompted model from a hub name or a folder, of whichever kind it is."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch

from qgbench.base.errors import QGBenchError
from qgbench.io.hub import reading
from qgbench.models.base import Row, Searchable, collate
from qgbench.models.encoder_decoder.steps import EncoderDecoderSteps
from qgbench.models.encoder_decoder.weights import (
    describe_encoder_decoder,
    load_whole,
    target_opening,
)
from qgbench.models.prompted.codec import PromptCodec
from qgbench.models.prompted.decoder_only import DecoderOnly
from qgbench.models.prompted.prompts import QUESTION_MARKS, PromptSettings


def read_config(name: str) -> Any:
    from transformers import AutoConfig

    with reading(name):
        return AutoConfig.from_pretrained(name, trust_remote_code=False)


def is_decoder_only(config: Any) -> bool:
    named = getattr(config, "architectures", None) or ()
    return any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in named)


def load_prompted(
    settings: PromptSettings, examples: Sequence[Row], max_length: int
) -> tuple[Searchable, PromptCodec]:
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

    config = read_config(name := settings.weights)
    runs_on = is_decoder_only(config)
    windows = (getattr(config, key, None) for key in ("max_position_embeddings", "sliding_window"))
    room = [size - runs_on * max_length for size in windows if size]
    settings = replace(settings, max_source=min([settings.max_source, *room]))
    if not runs_on:
        config, tokenizer = describe_encoder_decoder(name)
        network, _ = load_whole(AutoModelForSeq2SeqLM, name)
        steps = EncoderDecoderSteps()
        steps.hold(network, target_opening(config, tokenizer))
        steps.share_source()
        return steps, PromptCodec(settings, examples, tokenizer, runs_on)
    with reading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    codec = PromptCodec(settings, examples, tokenizer, runs_on)
    return _decoder_only(load_whole(AutoModelForCausalLM, name)[0], codec), codec


@torch.inference_mode()
def _decoder_only(network: Any, codec: PromptCodec) -> DecoderOnly:
    """Our attention knows only the usual kind, so it must agree with the model's own on a trial."""
    tokenizer, listed = codec.tokenizer, network.generation_config.eos_token_id or []
    ends = {codec.end, *([listed] if isinstance(listed, int) else listed)}
    pieces = tokenizer.batch_decode([[index] for index in range(len(tokenizer))])
    closing = [at for at, piece in enumerate(pieces) if any(m in piece for m in QUESTION_MARKS)]
    trial = tokenizer("Which of these rivers is the longest one").input_ids
    expected = network(torch.tensor([trial])).logits[0, -1].log_softmax(-1)
    prompts = [{"source": ids, "real_source": [1] * len(ids)} for ids in (trial[:-1], trial[:3])]
    with suppress(TypeError, ValueError, AttributeError, RuntimeError):
        model = DecoderOnly(network, codec.end, sorted(ends), closing)
        memory, _ = model.start(collate(prompts, expected.device))
        found = model.step(memory, {}, torch.tensor([trial[-1:]] * 2))[0][0, 0]
        found[list(ends)] = expected[list(ends)]
        if torch.allclose(found, expected, atol=0.01):
            return model
    raise QGBenchError(
        f"{codec.settings.weights} has a kind of attention that qgbench can't run. Serve it, as "
        "with `transformers serve`, and use the baseline `server`."
    )
