"""A prompted model from a hub name or a folder, of whichever kind it is."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch

from qgbench.base.cpu import arrange_for_cpu, precision_on_cpu
from qgbench.base.errors import QGBenchError
from qgbench.io.hub import load_config, load_tokenizer, load_whole, reading, wrong_shape
from qgbench.metrics.neural import load_once
from qgbench.models.base import Row, Searchable, collate
from qgbench.models.encoder_decoder.steps import EncoderDecoderSteps
from qgbench.models.encoder_decoder.weights import describe_encoder_decoder, target_opening
from qgbench.models.prompted.codec import PromptCodec
from qgbench.models.prompted.decoder_only import DecoderOnly
from qgbench.models.prompted.endings import Endings
from qgbench.models.prompted.prompts import PromptSettings


def is_decoder_only(config: Any) -> bool:
    """Tell whether a model continues its prompt. One that also takes images is used without."""
    return _is_causal(config) or _takes_images(config)


def load_prompted(
    settings: PromptSettings,
    examples: Sequence[Row],
    max_length: int,
    device: torch.device,
    commit: str | None,
) -> tuple[Searchable, PromptCodec]:
    """Load a model onto a device, with a codec whose prompts fit its window."""
    config = load_config(settings.weights, commit)
    if is_decoder_only(config):
        fitted = _within_window(settings, config.get_text_config(), max_length)
        model, codec = _load_decoder_only(fitted, examples, config, device, commit)
    else:
        fitted = _within_window(settings, config, 0)
        model, codec = _load_encoder_decoder(fitted, examples, device, commit)
    return model.to(device), codec


def weights_dtype(device: torch.device) -> str:
    """A GPU holds weights as they are stored. A CPU loads float32, and may then round some."""
    return "float32" if device.type == "cpu" else "auto"


def _is_causal(config: Any) -> bool:
    named = getattr(config, "architectures", None) or ()
    return any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in named)


def _takes_images(config: Any) -> bool:
    from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING

    is_listed = type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    return is_listed and not getattr(config, "is_encoder_decoder", False)


def _within_window(settings: PromptSettings, config: Any, reserved: int) -> PromptSettings:
    """Lower `max_source` to what the model can attend to, less the positions `reserved`."""
    windows = [getattr(config, key, None) for key in ("max_position_embeddings", "sliding_window")]
    room = [size - reserved for size in windows if size]
    return replace(settings, max_source=min([settings.max_source, *room]))


def _load_encoder_decoder(
    settings: PromptSettings, examples: Sequence[Row], device: torch.device, commit: str | None
) -> tuple[Searchable, PromptCodec]:
    config, tokenizer = describe_encoder_decoder(settings.weights, commit)
    steps = EncoderDecoderSteps()
    steps.hold(_network(settings.weights, device, commit), target_opening(config, tokenizer))
    return steps, PromptCodec(settings, examples, tokenizer, runs_on=False)


def _network(name: str, device: torch.device, commit: str | None) -> Any:
    """Load an encoder-decoder. On a CPU it is the copy that a metric of this process uses too."""
    from transformers import AutoModelForSeq2SeqLM

    dtype = weights_dtype(device)
    if commit or dtype != "float32":
        network = load_whole(AutoModelForSeq2SeqLM, name, commit, dtype).network
        if device.type == "cpu":
            arrange_for_cpu(network, precision_on_cpu(network.config.model_type))
        return network
    loaded = load_once(AutoModelForSeq2SeqLM, name, device)
    if loaded.untrained:
        raise wrong_shape(name, [f"{key} is missing" for key in loaded.untrained])
    return loaded.network


def _load_decoder_only(
    settings: PromptSettings,
    examples: Sequence[Row],
    config: Any,
    device: torch.device,
    commit: str | None,
) -> tuple[Searchable, PromptCodec]:
    from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, ProcessorMixin

    name = settings.weights
    tokenizer = load_tokenizer(name, commit)
    kind = AutoModelForCausalLM if _is_causal(config) else AutoModelForImageTextToText
    if kind is AutoModelForImageTextToText and not tokenizer.chat_template:
        with reading(name):  # such a model may keep its template with its image processor
            described, _ = ProcessorMixin.get_processor_dict(name, revision=commit or "main")
        tokenizer.chat_template = described.get("chat_template")
    codec = PromptCodec(settings, examples, tokenizer, runs_on=True)
    network = load_whole(kind, name, commit, weights_dtype(device)).network.to(device)
    if device.type == "cpu":
        arrange_for_cpu(network)
    return _with_our_attention(network, codec), codec


def _with_our_attention(network: Any, codec: PromptCodec) -> DecoderOnly:
    """Wrap a network, if on a trial our attention gives what its own does."""
    device = network.device
    endings = Endings(codec.tokenizer, codec.end, network.generation_config.eos_token_id)
    trial = codec.tokenizer("Which of these rivers is the longest one").input_ids
    prompts = [{"source": ids, "real_source": [1] * len(ids)} for ids in (trial[:-1], trial[:3])]
    last = torch.tensor([trial[-1:]] * len(prompts), device=device)
    with torch.inference_mode():
        logits = network(torch.tensor([trial], device=device)).logits[:, -1]
        expected = endings.to(device).merge(logits.float().log_softmax(-1))[0]
        with suppress(TypeError, ValueError, AttributeError, RuntimeError):
            model = DecoderOnly(network, endings)
            memory, _ = model.start(collate(prompts, device))
            log_p, _ = model.step(memory, {}, last)
            if _agree(log_p[0, 0], expected, network.dtype):
                return model
    raise QGBenchError(
        f"{codec.settings.weights} has a kind of attention that qgbench can't run. Serve it, as "
        "with `transformers serve`, and use the baseline `server`."
    )


def _agree(found: torch.Tensor, expected: torch.Tensor, dtype: torch.dtype) -> bool:
    """Compare two rows of log-probabilities, allowing for the rounding of `dtype`."""
    if dtype == torch.float32:
        return torch.allclose(found, expected, atol=0.01)
    moved = (found.exp() - expected.exp()).abs().sum() / 2  # the share of the probability
    return bool(moved < 0.15)
