"""Answer-separated seq2seq (ASs2s), its ablations and its base model. Equations are numbered as in
Kim, Lee, Shin and Jung, "Improving Neural Question Generation using Answer Separation".
"""

import torch
from torch import Tensor, nn

from qgbench.base.cpu import dense
from qgbench.models.base import PAD, Likelihood, Positions, Recurrent, Tensors
from qgbench.models.deferred import Linear, for_one_loop, plain
from qgbench.models.layers import (
    IMPOSSIBLE,
    AdditiveAttention,
    Bidirectional,
    Dropout,
    LSTMCell,
    log_softmax,
    previous_tokens,
)
from qgbench.models.seq2seq.codec import Seq2seqCodec, Seq2seqSettings
from qgbench.models.seq2seq.gold_log_softmax import gold_log_softmax
from qgbench.models.vocabulary import INSIDE


class Seq2seq(Recurrent):
    Settings = Seq2seqSettings
    Codec = Seq2seqCodec

    def __init__(self, settings: Seq2seqSettings, codec: Seq2seqCodec) -> None:
        super().__init__(settings, codec)
        self.settings = settings
        word = settings.embedding
        wide = 2 * settings.hidden
        self.embedding = nn.Embedding(len(codec.words), word)
        self.dropout = Dropout(settings.dropout)
        if settings.answer_position:
            self.position = nn.Embedding(INSIDE + 1, settings.feature)
        self.features = nn.ModuleDict(
            {key: nn.Embedding(size, settings.feature) for key, size in codec.feature_sizes.items()}
        )
        inputs = word + settings.feature * (settings.answer_position + len(self.features))
        self.passage_encoder = Bidirectional(nn.LSTM, inputs, settings.hidden)
        if settings.answer_start or settings.keyword_layers:
            self.answer_encoder = Bidirectional(nn.LSTM, word, settings.hidden)
        self.attention = AdditiveAttention(wide, wide, wide, normalized=True)
        self.decoder = LSTMCell(word, 2 * wide if settings.keyword_layers else wide, wide)
        if settings.read_context:
            self.W_q = nn.Linear(2 * wide, wide, bias=False)
        if settings.retrieval:
            self.W_a = nn.Linear(wide, word, bias=False)
        else:
            self.W_o = nn.Linear(wide, len(codec.words), bias=False)

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        x = self.dropout(self.embedding(batch["source"]))
        if self.settings.answer_position:
            x = torch.cat([x, self.position(batch["position"])], -1)
        for key, embed in self.features.items():
            x = torch.cat([x, embed(batch[key])], -1)
        real = batch["source"] != PAD
        *directions, s = self.passage_encoder(x, real)  # (3), (4)
        memory = self.attention.remember(self.dropout(torch.cat(directions, -1)), real)  # (5)

        if self.settings.answer_start or self.settings.keyword_layers:
            x = self.dropout(self.embedding(batch["answer"]))
            real = batch["answer"] != PAD
            *directions, h_final = self.answer_encoder(x, real)  # (11), (12)
            if self.settings.keyword_layers:
                answer = torch.cat(directions, -1).to(memory["keys"].dtype)  # [B, A, 2H]
                memory["answer"] = answer
                memory["answer_products"] = answer @ answer.mT  # [B, A, A]
                memory["answer_padding"] = torch.where(real, 0.0, IMPOSSIBLE)[:, None]
            if self.settings.answer_start:
                s = h_final  # (13)
        s = s[:, None]  # [B, 1, 2H]
        zeros = torch.zeros_like(s)
        return memory, {"s": s, "cell": zeros, "c": zeros}

    def forward(self, batch: Tensors, fixed_shape: bool = False) -> Likelihood:
        memory, state = self.start(batch)
        y = self.dropout(self.embedding(previous_tokens(batch["target"])))  # [B, T, word]
        s, cell, c = state["s"], state["cell"], state["c"]
        linear = for_one_loop(y)
        steps = []
        for word_share in self.decoder.word(y).split(1, dim=1):
            s, cell, c = self.advance(memory, word_share, s, cell, c, linear=linear)
            steps.append((s, c))
        at = Positions(batch["target"] != PAD, fixed_shape)
        s, c = (at(torch.cat(parts, 1)) for parts in zip(*steps, strict=True))  # [N, 2H]
        return Likelihood(gold_log_softmax(*self._generator(s, c), at(batch["target"])), at.counted)

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        word_share = self.decoder.word(self.embedding(tokens))
        s, cell, c = self.advance(memory, word_share, state["s"], state["cell"], state["c"])
        query, words = self._generator(s, c)
        return log_softmax(dense(query, words)), {"s": s, "cell": cell, "c": c}  # (7) or (20)

    def advance(
        self,
        memory: Tensors,
        word_share: Tensor,
        s: Tensor,
        cell: Tensor,
        c: Tensor,
        linear: Linear = plain,
    ) -> tuple[Tensor, Tensor, Tensor]:
        if self.settings.attend == "before":
            _, c = self.attention(memory, s, linear)  # (8) to (10)
        contexts = [self.dropout(c)]
        if self.settings.keyword_layers:
            contexts.append(keywords(c, memory, self.settings.keyword_layers))
        s, cell = self.decoder(word_share, contexts, s, cell, linear)  # (6) or (17)
        if self.settings.attend == "after":  # for the generator and the next step
            _, c = self.attention(memory, s, linear)
        return s, cell, c

    def _generator(self, s: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        """A query and a matrix with a row per word, whose product scores the words."""
        q = self.dropout(s)
        if self.settings.read_context:
            q = self.W_q(torch.cat([q, c], -1)).tanh()  # (18)
        if self.settings.retrieval:
            return self.W_a(q), self.embedding.weight  # (19)
        return q, self.W_o.weight  # (7)


def keywords(c: Tensor, memory: Tensors, layers: int) -> Tensor:
    """The keyword-net's output o [B, K, 2H].

    Each layer's output is a mix of the answer's states, so the next layer's scores are the same mix
    of their products with each other. Only the last layer's output is ever formed.
    """

    def attend(scores: Tensor) -> Tensor:
        return (scores.float() + memory["answer_padding"]).softmax(-1).to(scores.dtype)  # (15)

    p = attend(c @ memory["answer"].mT)  # (14) [B, K, A]
    for _ in range(layers - 1):
        p = attend(p @ memory["answer_products"])
    return p @ memory["answer"]  # (16)
