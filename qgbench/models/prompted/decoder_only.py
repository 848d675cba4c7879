"""A Hugging Face decoder-only model under our search.

The keys and values of what all prompts open with (instructions and examples) are made and kept
once, and those of a prompt once for its hypotheses. `transformers`' own cache would copy both for
every hypothesis, so its attention is replaced by `_attend`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qgbench.models.base import CPU_PIECES, SHARED, Searchable, Tensors
from qgbench.models.layers import log_softmax

ATTENTION = "qgbench"
_PARTS = ("keys", "values")


class Past(NamedTuple):
    """Shapes: G key heads, D their size, and P, S and T pieces of the opening, prompt and rest."""

    memory: Tensors  # the opening's [G, P, D] and the prompt's [B, G, S, D], if they are made yet
    own: Tensors  # [B, K, G, T, D], which `_attend` adds to
    hypotheses: int
    real: Tensor  # [B, S], or [B, T] while the prompt itself is read


class DecoderOnly(Searchable):
    gpu_decode_rows = 128

    def __init__(self, network: Any, end: int, ends: Sequence[int], closing: Sequence[int]) -> None:
        """Any of `ends` counts as `end`, which must follow each of `closing`."""
        from transformers import AttentionInterface

        super().__init__()
        AttentionInterface.register(ATTENTION, _attend)
        network.set_attn_implementation(ATTENTION)
        self.network, self._end, self._ends, self._closing = network, end, list(ends), list(closing)

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        source, lengths = batch["source"], batch["real_source"].sum(1)
        shared = min(int((source == source[0]).all(0).cumprod(0).sum()), int(lengths.min()) - 1)
        memory: Tensors = {}
        if shared:
            places = torch.arange(shared, device=source.device)[None]
            self._read(source[:1, :shared], places, opening := Past({}, {}, 1, places >= 0))
            memory = {SHARED + name: tensor[0, 0] for name, tensor in opening.own.items()}
        # Padded on the left, so that every prompt ends in the last column.
        places = lengths[:, None] + torch.arange(shared - source.size(1), 0, device=source.device)
        real, places, found = places >= shared, places.clamp(0), []
        ids, width, prompts = source.gather(1, places), places.size(1), Tensors()
        size = len(ids) if ids.is_cuda else max(1, CPU_PIECES // width)
        for rows in (slice(first, first + size) for first in range(0, len(ids), size)):
            used = rows, slice(width - int(real[rows].sum(1).max()), None)
            found.append(
                self._read(ids[used], places[used], past := Past(memory, {}, 1, real[used]))
            )
            for name, part in past.own.items():
                if name not in prompts:
                    prompts[name] = part.new_zeros(len(ids), part.size(2), width, part.size(4))
                prompts[name][rows, :, used[1]] = part[:, 0]
        memory |= prompts | {"real": real, "lengths": lengths}
        return memory, {"first": torch.cat(found)[:, None]}

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        if "first" in state:
            return state["first"].clone(), {}
        written = next((tensor.size(3) for tensor in state.values()), 0)
        places = (memory["lengths"][:, None] + written).expand_as(tokens).reshape(-1, 1)
        past = Past(memory, dict(state), tokens.size(1), memory["real"])
        log_p = self._read(tokens.reshape(-1, 1), places, past).unflatten(0, tokens.shape)
        closed = torch.isin(tokens, tokens.new_tensor(self._closing))
        log_p[closed] = -torch.inf
        log_p[..., self._end].masked_fill_(closed, 0)
        return log_p, past.own

    def _read(self, ids: Tensor, places: Tensor, past: Past) -> Tensor:
        output = self.network(
            ids, position_ids=places, use_cache=False, logits_to_keep=1, past=past
        )
        log_p = log_softmax(output.logits[:, -1].contiguous())
        best_end = log_p[:, self._ends].amax(1)
        log_p[:, self._ends] = -torch.inf
        log_p[:, self._end] = best_end
        return log_p


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _: Any, past: Past, **options: Any
) -> tuple[Tensor, None]:
    """`query` is [B K, heads, new pieces, D]."""
    names, new = [f"{part} {module.layer_idx}" for part in _PARTS], query.size(2)
    for name, tensor in zip(names, (key, value), strict=True):
        tensor = tensor.unflatten(0, (-1, past.hypotheses))
        past.own[name] = torch.cat([past.own[name], tensor], 3) if name in past.own else tensor
    stores = [(past.memory, SHARED, "gsd"), (past.memory, "", "bgsd"), (past.own, "", "bkgsd")]
    parts: list[tuple[Any, ...]] = [
        (shape, *(store[prefix + name] for name in names))
        for store, prefix, shape in stores
        if prefix + names[0] in store
    ]
    if new > 1 and not options.get("softcap"):
        return _attend_at_once(query, parts, past.real, options.get("scaling")), None
    query = query.unflatten(1, (key.size(1), -1)).unflatten(0, (-1, past.hypotheses))
    query = query * (options.get("scaling") or query.size(-1) ** -0.5)
    scores = [torch.einsum(f"bkghtd,{shape}->bkghts", query, keys) for shape, keys, _ in parts]
    if cap := options.get("softcap"):
        scores = [torch.tanh(each / cap) * cap for each in scores]
    lowest, padding = torch.finfo(scores[0].dtype).min, ~past.real[:, None, None, None, None]
    scores[-1 - (names[0] in past.memory)].masked_fill_(padding, lowest)
    if new > 1:
        scores[-1].masked_fill_(padding.new_ones(new, new).triu(1), lowest)
    weights = torch.cat(scores, -1).softmax(-1).split([each.size(-1) for each in scores], -1)
    first, *others = (
        torch.einsum(f"bkghts,{shape}->bktghd", share.to(values.dtype), values)
        for share, (shape, _, values) in zip(weights, parts, strict=True)
    )
    return sum(others, first).flatten(3, 4).flatten(0, 1).contiguous(), None


def _attend_at_once(query: Tensor, parts: list[Any], real: Tensor, scale: float | None) -> Tensor:
    """While a prompt is read, the fused kernel saves more than a copy of the opening costs."""
    keys, values = (
        torch.cat([part[at].expand(len(query), 1, -1, -1, -1)[:, 0] for part in parts], 2)
        for at in (1, 2)
    )
    opening = keys.size(2) - (new := query.size(2))
    earlier = real.new_ones(new, opening + new).tril(opening)
    seen = earlier & torch.nn.functional.pad(real, (opening, 0), value=True)[:, None, None]
    seen.diagonal(opening, -2, -1).fill_(True)  # or padding might see nothing at all
    mixed = torch.nn.functional.scaled_dot_product_attention(
        query, keys, values, seen, scale=scale, enable_gqa=True
    )
    return mixed.transpose(1, 2).contiguous()
