"""A Hugging Face decoder-only model under our search.

The keys and values of what all prompts open with (instructions and examples) are made and kept
once, and those of a prompt once for its hypotheses. `transformers`' own cache would copy both for
every hypothesis, so its attention is replaced by `_attend`.

Shapes: B rows, K hypotheses, G key heads, H query heads for each, and D their size. The opening
has P pieces, the prompts S, and the hypotheses T.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from qgbench.models.base import CPU_PIECES, SHARED, Searchable, Tensors
from qgbench.models.layers import log_softmax
from qgbench.models.prompted.endings import Endings

ATTENTION = "qgbench"


class Past(NamedTuple):
    """The keys and values that a call of the network may attend to."""

    memory: Tensors  # the opening's [G, P, D] and the prompts' [B, G, S, D], if they are made yet
    own: Tensors  # [B, K, G, T, D], which `_attend` adds to
    hypotheses: int
    real: Tensor  # [B, S], or [B, T] while the prompts themselves are read


class Part(NamedTuple):
    """One layer's keys and values for the opening, the prompts or the hypotheses."""

    axes: str  # for einsum
    keys: Tensor
    values: Tensor


class DecoderOnly(Searchable):
    gpu_decode_rows = 128

    def __init__(self, network: Any, endings: Endings) -> None:
        from transformers import AttentionInterface

        super().__init__()
        AttentionInterface.register(ATTENTION, _attend)
        network.set_attn_implementation(ATTENTION)
        self.network = network
        self.endings = endings

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        source = batch["source"]
        lengths = batch["real_source"].sum(1)
        in_common = int((source == source[0]).all(0).cumprod(0).sum())
        shared = min(in_common, int(lengths.min()) - 1)  # each prompt keeps a piece of its own
        opening = self._read_opening(source[:1, :shared]) if shared else {}
        # Padded on the left, so that every prompt ends in the last column.
        places = lengths[:, None] + torch.arange(shared - source.size(1), 0, device=source.device)
        real = places >= shared
        places = places.clamp(0)
        log_p, prompts = self._read_prompts(source.gather(1, places), places, real, opening)
        memory = opening | prompts | {"real": real, "lengths": lengths}
        return memory, {"first": log_p[:, None]}

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        if "first" in state:
            return state["first"].clone(), {}
        written = next((tensor.size(3) for tensor in state.values()), 0)
        places = (memory["lengths"][:, None] + written).expand_as(tokens)
        past = Past(memory, dict(state), tokens.size(1), memory["real"])
        log_p = self._read(tokens.reshape(-1, 1), places.reshape(-1, 1), past)
        log_p = self.endings.after(tokens.flatten(), log_p)
        return log_p.unflatten(0, tokens.shape), past.own

    def _read_opening(self, ids: Tensor) -> Tensors:
        places = torch.arange(ids.size(1), device=ids.device)[None]
        past = Past({}, {}, 1, torch.ones_like(ids, dtype=torch.bool))
        self._read(ids, places, past)
        return {SHARED + name: tensor[0, 0] for name, tensor in past.own.items()}

    def _read_prompts(
        self, ids: Tensor, places: Tensor, real: Tensor, opening: Tensors
    ) -> tuple[Tensor, Tensors]:
        """Give the first token's log-probabilities [B, V], and the prompts' keys and values."""
        size, width = ids.shape
        at_once = max(1, CPU_PIECES // width) if ids.is_cpu else size
        log_p = []
        prompts: Tensors = {}
        for first in range(0, size, at_once):
            rows = slice(first, first + at_once)
            columns = slice(width - int(real[rows].sum(1).max()), None)  # not all padding
            past = Past(opening, {}, 1, real[rows, columns])
            log_p.append(self._read(ids[rows, columns], places[rows, columns], past))
            for name, made in past.own.items():
                if name not in prompts:
                    prompts[name] = made.new_zeros(size, made.size(2), width, made.size(4))
                prompts[name][rows, :, columns] = made[:, 0]
        return torch.cat(log_p), prompts

    def _read(self, ids: Tensor, places: Tensor, past: Past) -> Tensor:
        output = self.network(
            input_ids=ids, position_ids=places, use_cache=False, logits_to_keep=1, past=past
        )
        return self.endings.merge(log_softmax(output.logits[:, -1].contiguous()))


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _: Any, past: Past, **options: Any
) -> tuple[Tensor, None]:
    """Attend from `query` [B K, G H, new pieces, D] to the past and to the new pieces."""
    if options.get("s_aux") is not None:
        raise ValueError("attention sinks aren't implemented")
    keys, values = f"keys {module.layer_idx}", f"values {module.layer_idx}"
    for name, new in ((keys, key), (values, value)):
        new = new.unflatten(0, (-1, past.hypotheses))
        past.own[name] = torch.cat([past.own[name], new], 3) if name in past.own else new
    parts = []
    if SHARED + keys in past.memory:
        parts.append(Part("gsd", past.memory[SHARED + keys], past.memory[SHARED + values]))
    padded = len(parts)  # the prompts come next, from the memory or as they are being read
    if keys in past.memory:
        parts.append(Part("bgsd", past.memory[keys], past.memory[values]))
    parts.append(Part("bkgsd", past.own[keys], past.own[values]))

    scale = options.get("scaling") or query.size(-1) ** -0.5
    cap = options.get("softcap")
    if query.size(2) > 1 and not cap:
        return _attend_at_once(query, parts, past.real, scale), None
    query = query.unflatten(1, (key.size(1), -1)).unflatten(0, (-1, past.hypotheses))
    return _attend_by_parts(query * scale, parts, padded, past.real, cap), None


def _attend_by_parts(
    query: Tensor, parts: list[Part], padded: int, real: Tensor, cap: float | None
) -> Tensor:
    """Attend from [B, K, G, H, new, D] without copying a part. `real` masks the part `padded`."""
    scores = [torch.einsum(f"bkghtd,{part.axes}->bkghts", query, part.keys) for part in parts]
    if cap:
        scores = [torch.tanh(each / cap) * cap for each in scores]
    lowest = torch.finfo(scores[0].dtype).min
    scores[padded].masked_fill_(~real[:, None, None, None, None], lowest)
    new = query.size(4)
    if new > 1:
        scores[-1].masked_fill_(real.new_ones(new, new).triu(1), lowest)
    weights = torch.cat(scores, -1).softmax(-1).split([each.size(-1) for each in scores], -1)
    first, *others = (
        torch.einsum(f"bkghts,{part.axes}->bktghd", share.to(part.values.dtype), part.values)
        for share, part in zip(weights, parts, strict=True)
    )
    return sum(others, first).flatten(3, 4).flatten(0, 1).contiguous()  # [B K, new, G H, D]


def _attend_at_once(query: Tensor, parts: list[Part], real: Tensor, scale: float) -> Tensor:
    """Read prompts with the fused kernel, which saves more than a copy of the opening costs."""

    def joined(tensors: list[Tensor]) -> Tensor:  # [B, G, P + T, D]
        return torch.cat([each.expand(len(query), 1, -1, -1, -1)[:, 0] for each in tensors], 2)

    keys = joined([part.keys for part in parts])
    values = joined([part.values for part in parts])
    new = query.size(2)
    opening = keys.size(2) - new
    earlier = real.new_ones(new, opening + new).tril(opening)
    seen = earlier & torch.nn.functional.pad(real, (opening, 0), value=True)[:, None, None]
    seen.diagonal(opening, -2, -1).fill_(True)  # or padding might see nothing at all
    mixed = torch.nn.functional.scaled_dot_product_attention(
        query, keys, values, seen, scale=scale, enable_gqa=True
    )
    return mixed.transpose(1, 2).contiguous()
