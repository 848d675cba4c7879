"""Any Hugging Face encoder-decoder, a step at a time for our search."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from qgbench.models.base import CPU_PIECES, Searchable, Tensors
from qgbench.models.layers import log_softmax

_SHARING = "qgbench-sharing"
# In these, a row's hypotheses attend to one copy of its source's keys and values.
_CAN_SHARE = ("t5", "mt5", "bart", "mbart")
_PARTS = ("keys", "values")


class EncoderDecoderSteps(Searchable):
    gpu_decode_rows = 128  # a paragraph's keys and values are large
    opens: Tensor

    def hold(self, network: Any, opens: Sequence[int]) -> None:
        """Take the network to step. Every question starts from the ids of `opens`."""
        from transformers import AttentionInterface, AttentionMaskInterface

        self.network = network
        self.register_buffer("opens", torch.tensor(opens), persistent=False)
        self.model_type = network.config.model_type
        self._shares = self.model_type in _CAN_SHARE
        if self._shares:
            AttentionInterface.register(_SHARING, _attend)
            AttentionMaskInterface.register(_SHARING, AttentionMaskInterface()["sdpa"])
            network.get_decoder().set_attn_implementation(_SHARING)

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        real = batch["real_source"]
        states = self._encode(batch["source"], real)
        memory = {"states": states, "real": real}
        # The first step is taken here, since it also makes the source's keys and values.
        log_p, cache = self._decode(states, real, self.opens.expand(len(real), -1), None)
        state = {name: kept[:, None] for name, kept in _unpack(cache.self_attention_cache).items()}
        return memory | _unpack(cache.cross_attention_cache), state | {"first": log_p[:, None]}

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        if "first" in state:
            return state["first"].clone(), {k: v for k, v in state.items() if k != "first"}
        own = {name: tensor.flatten(0, 1) for name, tensor in state.items()}  # [B K, …]
        source = self._source_for(memory, tokens.size(1))
        cache = _pack(own, source)
        log_p, cache = self._decode(source["states"], source["real"], tokens.reshape(-1, 1), cache)
        kept = _unpack(cache.self_attention_cache)
        state = {name: tensor.unflatten(0, tokens.shape) for name, tensor in kept.items()}
        return log_p.unflatten(0, tokens.shape), state

    def _source_for(self, memory: Tensors, hypotheses: int) -> Tensors:
        """Give the memory as [B K, …], but for the keys and values that hypotheses share."""

        def repeated(tensor: Tensor) -> Tensor:  # with one hypothesis a row, nothing is copied
            return tensor[:, None].expand(-1, hypotheses, *tensor.shape[1:]).flatten(0, 1)

        if not self._shares:
            return {name: repeated(tensor) for name, tensor in memory.items()}
        real = repeated(memory["real"])
        states = memory["states"][:1].expand(len(real), -1, -1)  # only their shape is looked at
        return memory | {"real": real, "states": states}

    def _encode(self, ids: Tensor, real: Tensor) -> Tensor:
        encoder = self.network.get_encoder()
        width = ids.size(1)
        rows = max(1, CPU_PIECES // width) if ids.is_cpu else len(ids)
        parts = []
        for some, counted in zip(ids.split(rows), real.split(rows), strict=True):
            used = int(counted.sum(1).max())
            states = encoder(some[:, :used], counted[:, :used]).last_hidden_state
            parts.append(torch.nn.functional.pad(states, (0, 0, 0, width - used)))
        return torch.cat(parts)

    def _decode(self, states: Tensor, real: Tensor, ids: Tensor, cache: Any) -> tuple[Tensor, Any]:
        output = self.network(
            encoder_outputs=(states,),
            attention_mask=real,
            decoder_input_ids=ids,
            cache=cache,
            use_cache=True,
        )
        return log_softmax(output.logits[:, -1].contiguous()), output.cache


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **options: Any
) -> Any:
    """Attend to a shared source, with a row's K hypotheses [B K, heads, 1, D] as K queries."""
    from transformers import AttentionInterface

    is_step = query.size(2) == 1 and not module.training
    by_products = is_step and query.is_cpu and query.dtype == torch.bfloat16
    attend = _attend_by_products if by_products else AttentionInterface()["sdpa"]
    beam = len(query) // len(key)
    if beam == 1:
        return attend(module, query, key, value, mask, **options)
    query = query[:, :, 0].unflatten(0, (-1, beam)).transpose(1, 2)
    mask = None if mask is None else mask[::beam]
    mixed, _ = attend(module, query, key, value, mask, **options | {"is_causal": False})
    return mixed.flatten(0, 1)[:, None], None


def _attend_by_products(
    _: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, scaling: float, **options: Any
) -> tuple[Tensor, None]:
    """With so few queries, a CPU's fused kernel takes two or three times as long as this."""
    scores = (query @ key.mT).float() * scaling  # [B, heads, queries, keys]
    if (bias := options.get("position_bias")) is not None:
        scores += bias
    if mask is not None:
        scores.masked_fill_(~mask, -torch.inf)
    mixed = scores.softmax(-1).to(value.dtype) @ value
    return mixed.transpose(1, 2).contiguous(), None


def _pack(own: Tensors, shared: Tensors) -> Any:
    """Make the cache that `transformers` takes, from the question's tensors and the source's."""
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
