"""UniLM (Dong et al. 2019) and UniLM+WT. Equations are numbered as in Sun, Tang and Xu,
"Inflected Forms Are Redundant in Question Generation Models".
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qgbench.base.cpu import dense
from qgbench.models.base import PAD, InitialWeights, Likelihood, Model, Positions, Tensors
from qgbench.models.changes.features import AddedFeatures
from qgbench.models.copying import Actions, copied_ids, remember_copies
from qgbench.models.layers import IMPOSSIBLE, log_softmax, smoothed
from qgbench.models.unilm.bert import Bert, BertShape, Layer
from qgbench.models.unilm.codec import UniLMCodec, UniLMSettings
from qgbench.models.unilm.weights import load_bert_weights


class WholeVocabulary(nn.Module):
    """BERT's head for masked pieces."""

    def __init__(self, shape: BertShape) -> None:
        super().__init__()
        self.transform = nn.Linear(shape.hidden, shape.hidden)
        self.norm = nn.LayerNorm(shape.hidden, shape.epsilon)
        self.bias = nn.Parameter(torch.zeros(shape.vocabulary))

    @torch.no_grad()
    def start_untrained(self, piece_counts: Mapping[str, int], pieces: Sequence[str]) -> None:
        """Pass states straight to the embeddings, and expect each piece as often as it was seen.

        Random weights would scramble what the encoder already knows of its own embeddings.
        """
        nn.init.eye_(self.transform.weight)
        self.transform.bias.fill_(3)  # where GELU is straight, and the norm takes it off again
        counts = torch.tensor([piece_counts.get(piece, 0) + 1.0 for piece in pieces])
        self.bias.copy_((counts / counts.sum()).log())

    def forward(self, h: Tensor, pieces: Tensor) -> Tensor:
        return log_softmax(dense(self.norm(F.gelu(self.transform(h))), pieces, self.bias))


class UniLM(Model):
    Settings = UniLMSettings
    Codec = UniLMCodec
    gpu_decode_rows = 256
    outputs: Tensor

    def __init__(self, settings: UniLMSettings, codec: UniLMCodec) -> None:
        super().__init__(settings, codec)
        self.settings = settings
        self.codec = codec
        self.transforms = settings.word_transformation
        shape = codec.shape
        used = replace(shape, vocabulary=len(codec.words), layers=settings.layers or shape.layers)
        self.bert = Bert(used, settings.dropout)
        self.embedding = self.bert.words
        self.features = AddedFeatures(codec.feature_sizes, shape.hidden)
        # The last two: 0 and 1 of BERT's two, and 4 and 5 of UniLM's six.
        self.source_segment = shape.segments - 2
        self.target_segment = shape.segments - 1
        if self.transforms:
            self.register_buffer("outputs", torch.tensor(codec.outputs), persistent=False)
            self.f1 = nn.Linear(shape.hidden, 3)
        else:
            self.head = WholeVocabulary(shape)

    def initialize(self) -> InitialWeights:
        loaded = load_bert_weights(self, self.settings.weights, self.codec.shape)
        table = self.embedding.weight.data
        for kind, examples in self.codec.type_examples().items():
            table[kind] = table[examples].mean(0)
        if "head.transform.weight" in loaded.missing:
            self.head.start_untrained(self.codec.piece_counts, self.codec.words)
        if self.transforms and not any("predictions." in key for key in loaded.left_over):
            # Its last states were scaled for another task, too small for (14) to (18) to be sharp.
            cast(Layer, self.bert.layers[-1]).output_norm.reset_parameters()
        return loaded

    def forward(self, batch: Tensors, fixed_shape: bool = False) -> Likelihood:
        source, question = batch["source"], batch["question"]
        features = self.features.of(batch) if self.features else None
        masked = question != PAD
        if self.training:
            masked = masked & (torch.rand_like(masked, dtype=torch.float) < self.settings.mask_rate)
        steps = torch.arange(question.size(1), device=source.device)
        if self.training and self.settings.masking == "in-place":
            target = question.masked_fill(masked, self.codec.mask)
            h = self.states(source, target, steps, steps[:, None] >= steps, features)
        else:
            # A mask for each step follows the question, and sees it up to there, as in decoding.
            target = torch.cat([question[:, :-1], torch.full_like(question, self.codec.mask)], 1)
            steps = torch.cat([steps[:-1], steps])
            places = torch.arange(len(steps), device=source.device)
            earlier = (steps[:, None] > steps) & (places < question.size(1) - 1)
            h = self.states(source, target, steps, earlier | (places[:, None] == places), features)

        at = Positions(masked, fixed_shape)
        h_t = h[:, -question.size(1) :]  # [B, T, H], at the masks
        gold = at(batch["target"])
        if self.transforms:
            e = _copy_scores(h_t, h[:, : source.size(1)], batch["copies"])
            actions = self._actions(at(h_t), at(e))
            of_gold = actions.of(gold, at(batch["copies"][:, None]))  # (9)
            log_p = actions.generated[0][1]
        else:
            log_p = self.head(at(h_t), self.embedding.weight)
            of_gold = log_p.gather(1, gold[:, None])[:, 0]
        share = self.settings.label_smoothing if self.training else 0.0
        return Likelihood(smoothed(of_gold, log_p, share), at.counted)

    def states(
        self,
        source: Tensor,
        target: Tensor,
        steps: Tensor,
        sees: Tensor,
        features: Tensor | None = None,
    ) -> Tensor:
        """H^L for source and target side by side. `sees` [T, T] is the target's corner of M."""
        real = source != PAD
        width = source.size(1)
        columns = F.pad(real, (0, len(steps)))[:, None]  # everything sees the source
        allowed = columns | F.pad(sees, (width, 0, width, 0))  # M
        places = torch.arange(width, device=source.device).expand_as(source)
        positions = torch.cat([places, real.sum(1, keepdim=True) + steps], 1)
        segments = F.pad(
            torch.full_like(steps, self.target_segment), (width, 0), value=self.source_segment
        )
        ids = torch.cat([source, target], 1)
        h: Tensor = self.bert(ids, positions, segments, self.bert.under(allowed), features)
        return h

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        source = batch["source"]
        real = source != PAD
        state = {}
        memory = {"length": real.sum(1), "padding": torch.where(real, 0.0, IMPOSSIBLE)}
        both_ways = self.bert.under(real[:, None])

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            for name, tensor in ((f"keys {layer}", k), (f"values {layer}", v)):
                memory[name] = tensor.contiguous()  # [B, heads, S, size]
                state[name] = tensor[:, None, :, :0]  # [B, K, heads, steps, size]
            return both_ways(layer, q, k, v)

        positions = torch.arange(source.size(1), device=source.device)
        segments = torch.full_like(positions, self.source_segment)
        features = self.features.of(batch) if self.features else None
        h = self.bert(source, positions, segments, attend, features)
        if self.transforms:
            memory |= remember_copies(batch) | {"states": h}
        return memory, state | {"steps": source[:, None, :0]}  # its width counts the steps

    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        h_t, state = self._advance(memory, state, self.pieces(memory, tokens))
        return self.distribution(memory, h_t), state

    def pieces(self, memory: Tensors, tokens: Tensor) -> Tensor:
        """Turn output ids into the ids of their embeddings."""
        if not self.transforms:
            return tokens
        count = len(self.outputs)
        generated = self.outputs[tokens.clamp(max=count - 1)]
        return torch.where(tokens < count, generated, copied_ids(memory, tokens, count))

    def distribution(self, memory: Tensors, h_t: Tensor) -> Tensor:
        if self.transforms:
            e = _copy_scores(h_t, memory["states"], memory["copies"])
            return self._actions(h_t, e).mixed(memory)  # (9)
        log_p: Tensor = self.head(h_t, self.embedding.weight)
        return log_p

    def _advance(self, memory: Tensors, state: Tensors, last: Tensor) -> tuple[Tensor, Tensors]:
        """Read the last piece and a mask. Only the piece's keys and values are kept."""
        done = state["steps"].size(-1)
        ids = torch.stack([last, torch.full_like(last, self.codec.mask)], -1)  # [B, K, 2]
        ids = ids if done else ids[..., 1:]  # the first step has no piece before it
        steps = torch.arange(done + 1, device=last.device)
        new = steps[-ids.size(-1) :]
        ahead = torch.where(new[:, None] < steps, IMPOSSIBLE, 0.0)
        after = {"steps": F.pad(state["steps"], (0, 1))}

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            keys, values = f"keys {layer}", f"values {layer}"
            k, v = torch.cat([state[keys], k], -2), torch.cat([state[values], v], -2)
            after[keys], after[values] = k[..., :-1, :], v[..., :-1, :]
            q = q * q.size(-1) ** -0.5
            # A row's hypotheses share its source's keys and values, which are never copied.
            to_source = torch.einsum("bkhtd,bhsd->bkhts", q, memory[keys])
            scores = [to_source + memory["padding"][:, None, None, None], q @ k.mT + ahead]
            weights = torch.cat(scores, -1).softmax(-1).to(v.dtype)  # (12)
            on_source, on_target = weights.split([part.size(-1) for part in scores], -1)
            from_source = torch.einsum("bkhts,bhsd->bkhtd", on_source, memory[values])
            return from_source + torch.matmul(on_target, v)

        positions = memory["length"][:, None, None] + new
        h = self.bert(ids, positions, torch.full_like(new, self.target_segment), attend)
        return h[:, :, -1], after

    def _actions(self, h_t: Tensor, e: Tensor) -> Actions:
        p_quest, p_copy, p_trans = log_softmax(self.f1(h_t)).split(1, -1)  # (19)
        e_q, e_t = self.embedding(self.outputs).tensor_split([-self.codec.types])
        words = log_softmax(h_t @ e_q.T)  # (17), (18)
        types = log_softmax(h_t @ e_t.T)  # (15), (16)
        return Actions([(p_quest, words), (p_trans, types)], p_copy + log_softmax(e))  # (13)


def _copy_scores(h_t: Tensor, source: Tensor, copies: Tensor) -> Tensor:
    """(14), scaled like (12): products of normalised states would saturate the softmax."""
    e: Tensor = (h_t @ source.mT).float() * source.size(-1) ** -0.5
    return e.masked_fill(copies[:, None] == PAD, IMPOSSIBLE)
