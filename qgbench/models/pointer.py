"""Pointer and Pointer+WT. Equations are numbered as in Sun, Tang and Xu,
"Inflected Forms Are Redundant in Question Generation Models".
"""

import torch
from torch import Tensor, nn

from qgbench.models.base import PAD, Model, Tensors
from qgbench.models.layers import (
    IMPOSSIBLE,
    AdditiveAttention,
    Bidirectional,
    Dropout,
    GRUCell,
    Maxout,
    log_softmax,
    previous_tokens,
)
from qgbench.models.pointer_codec import PointerCodec, PointerSettings
from qgbench.models.step_linear import unrolled
from qgbench.models.vocabulary import BEGINS, INSIDE


class Pointer(Model):
    Settings = PointerSettings
    Codec = PointerCodec

    def __init__(self, settings: PointerSettings, codec: PointerCodec) -> None:
        super().__init__(settings, codec)
        word, feature, hidden = settings.embedding, settings.feature, settings.hidden
        self.outputs, self.transforms = codec.outputs, settings.word_transformation
        self.embedding = nn.Embedding(len(codec.words), word)
        sizes = {"answer": INSIDE + 1, "pos": len(codec.pos), "ner": len(codec.ner)}
        self.features = nn.ModuleDict({k: nn.Embedding(n, feature) for k, n in sizes.items()})
        self.dropout = Dropout(settings.dropout)
        self.encoder = Bidirectional(nn.GRU, word + 3 * feature, hidden)
        self.bridge = nn.Linear(2 * hidden, hidden)
        self.decoder = GRUCell(word, hidden, hidden)
        self.attention = AdditiveAttention(hidden, hidden, hidden)
        # g2. Without WT it is the usual generator over the whole vocabulary, with no v_answer.
        self.g2 = nn.Sequential(
            nn.Linear((3 if self.transforms else 2) * hidden, hidden),
            nn.Tanh(),
            nn.Linear(hidden, codec.outputs - codec.types),
        )
        if self.transforms:
            self.g1 = nn.Sequential(
                Maxout(2 * hidden, hidden // 2), nn.Linear(hidden // 2, codec.types)
            )
        self.switch = nn.Linear(2 * hidden + word, 3 if self.transforms else 2)

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        real = batch["source"] != PAD  # [B, S]
        features = [embed(batch[name]) for name, embed in self.features.items()]
        w = self.dropout(torch.cat([self.embedding(batch["source"]), *features], -1))
        rightward, leftward, last = self.encoder(w, real)
        h = self.dropout(rightward + leftward)  # (1) [B, S, H]
        in_answer = (batch["answer"] >= BEGINS)[:, None].to(h.dtype)  # [B, 1, S]
        memory = self.attention.remember(h, real) | {
            "v_answer": in_answer @ h / in_answer.sum(-1, keepdim=True),  # (7) [B, 1, H]
            "source": batch["source"],
            "copies": batch["copies"],
            # The first position that holds the same word as each.
            "first": (batch["copies"][:, :, None] == batch["copies"][:, None]).int().argmax(-1),
        }
        s = self.bridge(last).tanh()[:, None]  # [B, 1, H]
        return memory, {"s": s, "c": torch.zeros_like(s)}

    def forward(self, batch: Tensors) -> Tensor:
        memory, state = self.start(batch)
        w = self._embed(memory, previous_tokens(batch["target"]))  # [B, T, word]
        s, c, steps = state["s"], state["c"], []
        with unrolled(self):
            for word_share in self.decoder.word(w).split(1, dim=1):
                s, c, e = self.advance(memory, word_share, s, c)
                steps.append((s, c, e))
        s, c, e = (torch.cat(parts, 1) for parts in zip(*steps, strict=True))

        # From here on, only the N real target tokens.
        real = rows, _ = (batch["target"] != PAD).nonzero(as_tuple=True)
        gold = batch["target"][real][:, None]  # [N, 1]
        v_answer = memory["v_answer"][rows, 0]
        generated, copied = self._actions(w[real], s[real], c[real], e[real], v_answer)
        ways = [copied.masked_fill(memory["copies"][rows] != gold, IMPOSSIBLE)]
        for first, weight, log_p in generated:
            index = (gold - first).clamp(0, log_p.size(-1) - 1)
            way = weight + log_p.gather(1, index)
            ways.append(way.masked_fill(index != gold - first, IMPOSSIBLE))
        return torch.cat(ways, 1).logsumexp(1)  # (9) for the gold token alone

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        w = self._embed(memory, tokens)
        s, c, e = self.advance(memory, self.decoder.word(w), state["s"], state["c"])
        generated, copied = self._actions(w, s, c, e, memory["v_answer"].expand_as(s))
        slots = torch.full_like(copied, IMPOSSIBLE)
        log_p = torch.cat([*(weight + part for _, weight, part in generated), slots], -1)
        # (9): a word gets the sum over its source positions, on top of any generated share.
        copies, first = (memory[name][:, None].expand_as(copied) for name in ("copies", "first"))
        peak = copied.amax(-1, keepdim=True)
        totals = torch.zeros_like(copied).scatter_add_(-1, first, (copied - peak).exp())
        totals = totals.gather(-1, first).log() + peak  # [B, K, S]
        log_p.scatter_(-1, copies, torch.logaddexp(log_p.gather(-1, copies), totals))
        return log_p, {"s": s, "c": c}

    def _embed(self, memory: Tensors, tokens: Tensor) -> Tensor:
        copied = memory["source"].gather(1, (tokens - self.outputs).clamp(min=0))
        w: Tensor = self.embedding(torch.where(tokens < self.outputs, tokens, copied))
        return w

    def advance(
        self, memory: Tensors, word_share: Tensor, s: Tensor, c: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        s = self.decoder(word_share, c, s)  # (2)
        e, c = self.attention(memory, s)  # (3)
        return s, c, e

    def _actions(
        self, w: Tensor, s: Tensor, c: Tensor, e: Tensor, v_answer: Tensor
    ) -> tuple[list[tuple[int, Tensor, Tensor]], Tensor]:
        """In log space: each generating action's first id, switch and distribution, and the
        copying action's switch times its distribution.
        """
        switch = log_softmax(self.switch(torch.cat([c, s, w], -1)))  # (8)
        p_quest, p_copy, *p_trans = switch.split(1, -1)
        inputs = [v_answer, s, c] if self.transforms else [s, c]
        words = log_softmax(self.g2(torch.cat(inputs, -1)))  # (6)
        generated = [(0, p_quest, words)]
        if self.transforms:
            types = log_softmax(self.g1(torch.cat([s, c], -1)))  # (5)
            generated.append((words.size(-1), p_trans[0], types))
        return generated, p_copy + log_softmax(e)  # (4)
