"""Pointer and Pointer+WT. Equations are numbered as in Sun, Tang and Xu,
"Inflected Forms Are Redundant in Question Generation Models".
"""

import torch
from torch import Tensor, nn

from qgbench.models.base import PAD, Likelihood, Positions, Recurrent, Tensors
from qgbench.models.copying import Actions, copied_ids, remember_copies
from qgbench.models.deferred import Linear, for_one_loop, plain
from qgbench.models.layers import (
    AdditiveAttention,
    Bidirectional,
    Dense,
    Dropout,
    GRUCell,
    Maxout,
    log_softmax,
    previous_tokens,
)
from qgbench.models.pointer.codec import PointerCodec, PointerSettings
from qgbench.models.vocabulary import BEGINS, INSIDE


class Pointer(Recurrent):
    Settings = PointerSettings
    Codec = PointerCodec

    def __init__(self, settings: PointerSettings, codec: PointerCodec) -> None:
        super().__init__(settings, codec)
        word = settings.embedding
        feature = settings.feature
        hidden = settings.hidden
        self.outputs = codec.outputs
        self.transforms = settings.word_transformation
        self.embedding = nn.Embedding(len(codec.words), word)
        sizes = {"answer": INSIDE + 1} if settings.answer_position else {}
        sizes |= codec.feature_sizes
        self.features = nn.ModuleDict({k: nn.Embedding(n, feature) for k, n in sizes.items()})
        self.dropout = Dropout(settings.dropout)
        self.encoder = Bidirectional(nn.GRU, word + len(sizes) * feature, hidden)
        self.bridge = nn.Linear(2 * hidden, hidden)
        self.decoder = GRUCell(word, hidden, hidden)
        self.attention = AdditiveAttention(hidden, hidden, hidden)
        # g2. Without WT it is the usual generator over the whole vocabulary, with no v_answer.
        self.g2 = nn.Sequential(
            Dense((3 if self.transforms else 2) * hidden, hidden),
            nn.Tanh(),
            Dense(hidden, codec.outputs - codec.types),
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
        memory = self.attention.remember(h, real) | remember_copies(batch)
        memory["v_answer"] = in_answer @ h / in_answer.sum(-1, keepdim=True)  # (7) [B, 1, H]
        s = self.bridge(last).tanh()[:, None]  # [B, 1, H]
        return memory, {"s": s, "c": torch.zeros_like(s)}

    def forward(self, batch: Tensors, fixed_shape: bool = False) -> Likelihood:
        memory, state = self.start(batch)
        w = self._embed(memory, previous_tokens(batch["target"]))  # [B, T, word]
        s, c = state["s"], state["c"]
        linear = for_one_loop(w)
        steps = []
        for word_share in self.decoder.word(w).split(1, dim=1):
            s, c, e = self.advance(memory, word_share, s, c, linear=linear)
            steps.append((s, c, e))
        s, c, e = (torch.cat(parts, 1) for parts in zip(*steps, strict=True))

        at = Positions(batch["target"] != PAD, fixed_shape)
        actions = self._actions(at(w), at(s), at(c), at(e), at(memory["v_answer"]))
        log_p = actions.of(at(batch["target"]), at(memory["copies"][:, None]))  # (9)
        return Likelihood(log_p, at.counted)

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        w = self._embed(memory, tokens)
        s, c, e = self.advance(memory, self.decoder.word(w), state["s"], state["c"])
        actions = self._actions(w, s, c, e, memory["v_answer"].expand_as(s))
        return actions.mixed(memory), {"s": s, "c": c}  # (9)

    def _embed(self, memory: Tensors, tokens: Tensor) -> Tensor:
        copied = copied_ids(memory, tokens, self.outputs)
        w: Tensor = self.embedding(torch.where(tokens < self.outputs, tokens, copied))
        return w

    def advance(
        self, memory: Tensors, word_share: Tensor, s: Tensor, c: Tensor, linear: Linear = plain
    ) -> tuple[Tensor, Tensor, Tensor]:
        s = self.decoder(word_share, c, s, linear)  # (2)
        e, c = self.attention(memory, s, linear)  # (3)
        return s, c, e

    def _actions(self, w: Tensor, s: Tensor, c: Tensor, e: Tensor, v_answer: Tensor) -> Actions:
        switch = log_softmax(self.switch(torch.cat([c, s, w], -1)))  # (8)
        p_quest, p_copy, *p_trans = switch.split(1, -1)
        inputs = [v_answer, s, c] if self.transforms else [s, c]
        words = log_softmax(self.g2(torch.cat(inputs, -1)))  # (6)
        generated = [(p_quest, words)]
        if self.transforms:
            types = log_softmax(self.g1(torch.cat([s, c], -1)))  # (5)
            generated.append((p_trans[0], types))
        return Actions(generated, p_copy + log_softmax(e))  # (4)
