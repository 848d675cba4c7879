"""BERT's encoder, with the attention left to the caller so that it can be masked or cached."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qgbench.models.layers import IMPOSSIBLE, Dense, Dropout

# From a layer's number and its queries, keys and values […, heads, T, size] to what was attended.
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class BertShape:
    vocabulary: int
    hidden: int
    layers: int
    heads: int
    inner: int
    positions: int
    segments: int
    epsilon: float


class Layer(nn.Module):
    def __init__(self, shape: BertShape, dropout: float) -> None:
        super().__init__()
        hidden = shape.hidden
        self.heads = shape.heads
        self.query = Dense(hidden, hidden)
        self.key = Dense(hidden, hidden)
        self.value = Dense(hidden, hidden)
        self.merge = Dense(hidden, hidden)
        self.attention_norm = nn.LayerNorm(hidden, shape.epsilon)
        self.expand = Dense(hidden, shape.inner)
        self.shrink = Dense(shape.inner, hidden)
        self.output_norm = nn.LayerNorm(hidden, shape.epsilon)
        self.dropout = Dropout(dropout)

    def forward(self, h: Tensor, number: int, attend: Attend) -> Tensor:
        projections = self.query(h), self.key(h), self.value(h)  # (11)
        q, k, v = (x.unflatten(-1, (self.heads, -1)).transpose(-2, -3) for x in projections)
        attended = attend(number, q, k, v).transpose(-2, -3).flatten(-2)
        h = self.attention_norm(h + self.dropout(self.merge(attended)))
        output: Tensor = self.output_norm(h + self.dropout(self.shrink(F.gelu(self.expand(h)))))
        return output


class Bert(nn.Module):
    def __init__(self, shape: BertShape, dropout: float) -> None:
        super().__init__()
        self.words = nn.Embedding(shape.vocabulary, shape.hidden)
        self.positions = nn.Embedding(shape.positions, shape.hidden)
        self.segments = nn.Embedding(shape.segments, shape.hidden)
        self.norm = nn.LayerNorm(shape.hidden, shape.epsilon)
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(Layer(shape, dropout) for _ in range(shape.layers))
        for table in (self.words, self.positions, self.segments):
            nn.init.normal_(table.weight, std=shape.hidden**-0.5)

    def forward(
        self,
        ids: Tensor,
        positions: Tensor,
        segments: Tensor,
        attend: Attend,
        features: Tensor | None = None,
    ) -> Tensor:
        """`features` [B, S, H] are added to the embeddings of the first S ids."""
        positions = positions.clamp(max=self.positions.num_embeddings - 1)
        w = self.words(ids) + self.positions(positions) + self.segments(segments)
        if features is not None:
            w = w + F.pad(features, (0, 0, 0, w.size(1) - features.size(1)))
        h: Tensor = self.dropout(self.norm(w))
        for number, layer in enumerate(self.layers):
            h = layer(h, number, attend)  # (10)
        return h

    def under(self, allowed: Tensor) -> Attend:
        """(12): position i of a row attends to j where `allowed` [B, T, T] is true."""
        if self.training and allowed.is_cpu:
            return partial(self._plain_attention, torch.where(allowed[:, None], 0.0, IMPOSSIBLE))
        dropout = self.dropout.p if self.training else 0.0
        return lambda _, q, k, v: F.scaled_dot_product_attention(q, k, v, allowed[:, None], dropout)

    def _plain_attention(self, mask: Tensor, _: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """On a CPU, torch's own kernels either leave bfloat16 or have a slow backward pass."""
        scores = (q * q.size(-1) ** -0.5) @ k.mT + mask.to(q.dtype)
        weights: Tensor = self.dropout(scores.softmax(-1))
        return weights @ v
