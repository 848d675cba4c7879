"""How near two phrases are in meaning, by a small sentence encoder."""

from collections.abc import Sequence

import torch
from torch import Tensor

from qgbench.metrics.neural import by_length, load_once, padded

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_LONGEST = 48  # in pieces
_MOST_KEPT = 20_000  # vectors


class Meanings:
    def __init__(self, device: torch.device) -> None:
        from transformers import AutoModel

        self._model = load_once(AutoModel, ENCODER, device)
        self._vectors: dict[str, Tensor] = {}

    def cosines(self, text: str, others: Sequence[str]) -> list[float]:
        if len(self._vectors) > _MOST_KEPT:
            self._vectors.clear()
        if new := [each for each in dict.fromkeys([text, *others]) if each not in self._vectors]:
            self._encode(new)
        return (
            torch.stack([self._vectors[each] for each in others]) @ self._vectors[text]
        ).tolist()

    @torch.inference_mode()
    def _encode(self, texts: Sequence[str]) -> None:
        network = self._model.network
        pieces = self._model.tokenizer(list(texts), truncation=True, max_length=_LONGEST).input_ids
        for batch in by_length(list(map(len, pieces)), network.device):
            ids, real = padded([pieces[at] for at in batch], 0, network.device)
            states = network(ids, real).last_hidden_state  # [B, T, D]
            vectors = torch.nn.functional.normalize((states * real[..., None]).sum(1))
            self._vectors.update(zip((texts[at] for at in batch), vectors, strict=True))
