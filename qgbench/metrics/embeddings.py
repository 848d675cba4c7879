"""The pieces of two texts, matched by the cosine of their vectors in one layer of an encoder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from qgbench.base.errors import QGBenchError, some
from qgbench.io.hub import reading
from qgbench.metrics.metric import Array
from qgbench.metrics.neural import by_length, in_parts, load, padded

# The layers that BERTScore's authors chose on WMT16.
LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "distilroberta-base": 5,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
    "deberta-xlarge-mnli": 40,
}
_KEPT_NUMBERS = 1 << 28  # 1 GiB of vectors. Past that, a text that comes up again is encoded again
Pair = tuple[str, str]  # a prediction and a reference


class Embedder:
    def __init__(self, model: str, layer: int | None) -> None:
        from transformers import AutoConfig, AutoModel

        with reading(model):
            config = AutoConfig.from_pretrained(model, trust_remote_code=False)
        self.layer = LAYERS.get(Path(model).name, -1) if layer is None else layer
        if config.is_encoder_decoder:
            raise QGBenchError(f"BERTScore needs an encoder, such as roberta-base, not {model}.")
        if not 1 <= self.layer <= config.num_hidden_layers:
            raise QGBenchError(
                f"Give --bertscore-layer a layer of {model}, from 1 to {config.num_hidden_layers}."
            )
        config.num_hidden_layers = self.layer  # those above it aren't even loaded
        self.name, self._network, self._tokenizer, lacking = load(AutoModel, model, config=config)
        if lacking := [name for name in lacking if "pooler" not in name]:
            raise QGBenchError(f"{model} lacks {some(lacking)}. Give a whole encoder.")
        self._longest = min(self._tokenizer.model_max_length, config.max_position_embeddings)
        self._vectors: dict[str, Tensor] = {}
        self._scores: dict[Pair, tuple[float, float]] = {}

    @torch.inference_mode()
    def matched(self, pairs: Sequence[Pair]) -> Array:
        """Precision and recall, [pairs, 2]. They are 0 where a text is empty."""
        by_reference = defaultdict(list)  # so that a text's pairs are near one another
        for pair in dict.fromkeys(pairs):
            if all(pair) and pair not in self._scores:
                by_reference[pair[1]].append(pair)
        for part in in_parts(
            "BERTScore", [p for each in by_reference.values() for p in each], 1024
        ):
            if sum(vectors.numel() for vectors in self._vectors.values()) > _KEPT_NUMBERS:
                self._vectors.clear()
            self._encode([t for t in dict.fromkeys(sum(part, ())) if t not in self._vectors])
            for pair in part:
                cosines = self._vectors[pair[0]] @ self._vectors[pair[1]].T
                # The first and last pieces may be matched, but don't count themselves.
                precision, recall = (cosines.amax(side)[1:-1].mean().item() for side in (1, 0))
                self._scores[pair] = precision, recall
        scores = np.array([self._scores.get(pair, (0, 0)) for pair in pairs], float)
        return np.where(np.isnan(scores).any(1, keepdims=True), 0.0, scores)

    def _encode(self, texts: Sequence[str]) -> None:
        if not texts:
            return
        rows = self._tokenizer(texts, truncation=True, max_length=self._longest).input_ids
        for batch in by_length(list(map(len, rows)), self._network.device):
            pad = self._tokenizer.pad_token_id or 0
            ids, real = padded([rows[at] for at in batch], pad, self._network.device)
            states = self._network(ids, attention_mask=real).last_hidden_state
            for at, vectors in zip(
                batch, torch.nn.functional.normalize(states, dim=-1).cpu(), strict=True
            ):
                self._vectors[texts[at]] = vectors[: len(rows[at])]
