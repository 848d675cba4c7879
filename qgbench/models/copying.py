"""Equation 9 of the word-transformation paper: generating and copying as one distribution.

An output id is one of `outputs` generated items, or `outputs + i` for an item that only source
position i can give. A batch's "copies" holds the output id of each source position.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from qgbench.models.base import Tensors
from qgbench.models.layers import IMPOSSIBLE

Item = TypeVar("Item", bound=Hashable)


def copy_slots(source: Sequence[Item], generated: Mapping[Item, int]) -> dict[Item, int]:
    """The output id of each source item that can't be generated."""
    slots: dict[Item, int] = {}
    for place, item in enumerate(source):
        if item not in generated:
            slots.setdefault(item, len(generated) + place)
    return slots


def remember_copies(batch: Tensors) -> Tensors:
    """The part of the model's memory that this module reads."""
    copies = batch["copies"]
    first = (copies[:, :, None] == copies[:, None]).int().argmax(-1)  # that holds the same item
    return {"source": batch["source"], "copies": copies, "first": first}


def copied_ids(memory: Tensors, tokens: Tensor, outputs: int) -> Tensor:
    """The source's ids for `tokens` [B, K]; meaningless for those that were generated."""
    return memory["source"].gather(1, (tokens - outputs).clamp(min=0))


class Actions(NamedTuple):
    """The log-probabilities of each way to produce the next token."""

    generated: list[tuple[Tensor, Tensor]]  # each action's switch and distribution, in id order
    copied: Tensor  # the copying action's switch times its distribution

    def of(self, gold: Tensor, copies: Tensor) -> Tensor:
        """The log-probability of `gold` [N] alone, given its rows' copies [N, S]."""
        gold = gold[:, None]
        ways = [self.copied.masked_fill(copies != gold, IMPOSSIBLE)]
        for weight, log_p in self.generated:
            index = gold.clamp(0, log_p.size(-1) - 1)
            ways.append((weight + log_p.gather(1, index)).masked_fill(index != gold, IMPOSSIBLE))
            gold = gold - log_p.size(-1)
        return torch.cat(ways, 1).logsumexp(1)

    def mixed(self, memory: Tensors) -> Tensor:
        """The distribution [B, K, V], in which an item sums its copies and its generated share."""
        copied = self.copied
        slots = torch.full_like(copied, IMPOSSIBLE)
        log_p = torch.cat([*(weight + part for weight, part in self.generated), slots], -1)
        copies, first = (memory[name][:, None].expand_as(copied) for name in ("copies", "first"))
        peak = copied.amax(-1, keepdim=True)
        totals = torch.zeros_like(copied).scatter_add_(-1, first, (copied - peak).exp())
        totals = totals.gather(-1, first).log() + peak  # [B, K, S]
        return log_p.scatter_(-1, copies, torch.logaddexp(log_p.gather(-1, copies), totals))
