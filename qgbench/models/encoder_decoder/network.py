"""Any Hugging Face encoder-decoder, under our training loop and search."""

from typing import Any

import torch
from torch import Tensor, nn

from qgbench.io.hub import revision, short_name
from qgbench.models.base import InitialWeights, Likelihood, Model, Positions, Tensors
from qgbench.models.encoder_decoder.codec import HighlightCodec, HighlightSettings
from qgbench.models.encoder_decoder.weights import load_encoder_decoder
from qgbench.models.layers import log_softmax, smoothed
from qgbench.models.pretrained import RANDOM

_PARTS = ("keys", "values")


class EncoderDecoder(Model):
    Settings = HighlightSettings
    Codec = HighlightCodec
    gpu_decode_rows = 128  # each hypothesis has its own copy of a paragraph's keys and values
    opens: Tensor

    def __init__(self, settings: HighlightSettings, codec: HighlightCodec) -> None:
        from transformers import AutoConfig, AutoModelForSeq2SeqLM

        super().__init__(settings, codec)
        self.settings, self.codec = settings, codec
        values = dict(codec.tables["config"])
        for key in ("dropout", "dropout_rate", "attention_dropout", "activation_dropout"):
            if values.get(key):
                values[key] = settings.dropout
        # A skipped layer has no gradient, which several processes can't agree on.
        values |= {key: 0.0 for key in values if key.endswith("layerdrop")}
        config = type(AutoConfig.for_model(values["model_type"])).from_dict(values)
        self.network: Any = AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32)
        self.embedding = self.network.get_input_embeddings()
        if not codec.tables["tied"]:
            self._untie()
        self.register_buffer("opens", torch.tensor(codec.tables["target_opens"]), persistent=False)

    def _untie(self) -> None:
        output = self.network.get_output_embeddings()
        output.weight = nn.Parameter(output.weight.detach().clone())

    def initialize(self) -> InitialWeights:
        if (name := self.settings.weights) == RANDOM:
            return InitialWeights()
        loaded, left_over = load_encoder_decoder(name)
        # Only the weights tell: Flan-T5's configuration doesn't. A run's tables keep it.
        if loaded.get_output_embeddings().weight is not loaded.get_input_embeddings().weight:
            self.codec.tables["tied"] = False
            self._untie()
        own = self.network.state_dict()
        for key, tensor in loaded.state_dict().items():  # ours may have a row more, for <hl>
            own[key][tuple(map(slice, tensor.shape))] = tensor
        marker = [f"the embedding of {self.settings.highlight}"]
        missing = marker if self.codec.tables["highlight_is_new"] else []
        return InitialWeights(short_name(name), revision(name), missing, left_over)

    def forward(self, batch: Tensors, fixed_shape: bool = False) -> Likelihood:
        target, at = batch["target"], Positions(batch["real_target"].bool(), fixed_shape)
        previous = torch.cat([self.opens.expand(len(target), -1), target[:, :-1]], 1)
        scores = self.network(
            batch["source"], batch["real_source"], decoder_input_ids=previous, use_cache=False
        ).logits
        log_p = log_softmax(at(scores[:, -target.size(1) :]))
        of_gold = log_p.gather(1, at(target)[:, None])[:, 0]
        share = self.settings.label_smoothing * self.training
        return Likelihood(smoothed(of_gold, log_p, share), at.counted)

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        real = batch["real_source"]
        states = self.network.get_encoder()(batch["source"], real).last_hidden_state
        memory = {"states": states, "real": real}
        # The first step is taken here, since it also makes the source's keys and values.
        log_p, cache = self._decode(states, real, self.opens.expand(len(real), -1), None)
        state = {name: kept[:, None] for name, kept in _unpack(cache.self_attention_cache).items()}
        return memory | _unpack(cache.cross_attention_cache), state | {"first": log_p[:, None]}

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        if "first" in state:
            return state["first"].clone(), {k: v for k, v in state.items() if k != "first"}
        own = {name: tensor.flatten(0, 1) for name, tensor in state.items()}  # [B K, …]
        shared = {  # with one hypothesis a row, nothing is copied
            name: tensor[:, None].expand(*tokens.shape, *tensor.shape[1:]).flatten(0, 1)
            for name, tensor in memory.items()
        }
        cache = _pack(own, shared)
        log_p, cache = self._decode(shared["states"], shared["real"], tokens.reshape(-1, 1), cache)
        kept = _unpack(cache.self_attention_cache)
        state = {name: tensor.unflatten(0, tokens.shape) for name, tensor in kept.items()}
        return log_p.unflatten(0, tokens.shape), state

    def _decode(self, states: Tensor, real: Tensor, ids: Tensor, cache: Any) -> tuple[Tensor, Any]:
        output = self.network(
            encoder_outputs=(states,),
            attention_mask=real,
            decoder_input_ids=ids,
            cache=cache,
            use_cache=True,
        )
        return log_softmax(output.logits[:, -1].contiguous()), output.cache


def _pack(own: Tensors, shared: Tensors) -> Any:
    from transformers import EncoderDecoderCache

    layers = [
        [kind[f"{part} {layer}"] for kind in (own, shared) for part in _PARTS]
        for layer in range(len(own) // 2)
    ]
    # The constructor copies what it is given, so it gets slivers that are then replaced.
    slivers = [tuple(part[..., :1, :] for part in layer) for layer in layers]
    cache: Any = EncoderDecoderCache(slivers)
    kept = zip(cache.self_attention_cache.layers, cache.cross_attention_cache.layers, strict=True)
    for (target, source), tensors in zip(kept, layers, strict=True):
        target.keys, target.values, source.keys, source.values = tensors
    return cache


def _unpack(cache: Any) -> Tensors:
    layers = enumerate(cache.layers)
    return {f"{part} {n}": getattr(layer, part) for n, layer in layers for part in _PARTS}
