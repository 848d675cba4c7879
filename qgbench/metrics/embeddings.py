"""The pieces of two texts, matched by the cosine of their vectors in one layer of an encoder."""

from collections import ChainMap, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from qgbench.base.errors import QGBenchError, some
from qgbench.io.hub import load_config
from qgbench.metrics.metric import Array
from qgbench.metrics.neural import Loaded, by_length, in_parts, load_once, padded

# The layers that BERTScore's authors chose on WMT's ratings.
LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "distilroberta-base": 5,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "bert-base-multilingual-cased": 9,
    "bert-base-chinese": 8,
    "bert-base-turkish-cased": 10,
    "distilbert-base-uncased": 5,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
    "deberta-xlarge-mnli": 40,
}
# 1 GiB of vectors, which is some 18,000 references in roberta-large. Further ones aren't kept.
_KEPT_NUMBERS = 1 << 28
Pair = tuple[str, str]  # a prediction and a reference


def embedder_of(
    model: str, layer: int | None, spaced: bool = True, exact: bool = False
) -> "Embedder":
    """Give the embedder for a layer of a model, by default the usual one. A process shares it."""
    from transformers import AutoModel

    config = load_config(model)
    if config.is_encoder_decoder:
        raise QGBenchError(f"BERTScore needs an encoder, such as roberta-base, not {model}.")
    if layer is None:
        layer = LAYERS.get(Path(model).name)
    if layer is None or not 1 <= layer <= config.num_hidden_layers:
        raise QGBenchError(
            f"Give --bertscore-layer a layer of {model}, from 1 to {config.num_hidden_layers}."
        )
    # The layers above aren't even read.
    loaded = load_once(AutoModel, model, exact=exact, num_hidden_layers=layer)
    lacking = [name for name in loaded.untrained if "pooler" not in name]
    if lacking:
        raise QGBenchError(f"{model} lacks {some(lacking)}. Give a whole encoder.")
    return _shared(loaded, spaced)


@lru_cache(maxsize=1)
def _shared(loaded: Loaded, spaced: bool) -> "Embedder":
    return Embedder(loaded, spaced)


class Embedder:
    """An encoder cut off at one layer, which remembers its references and pairs."""

    def __init__(self, loaded: Loaded, spaced: bool = True) -> None:
        config = loaded.network.config
        self.name = loaded.name
        self.layer = config.num_hidden_layers
        self._network = loaded.network
        self._tokenizer = loaded.tokenizer
        # Published figures come from `bert-score` under `transformers` 4, which put a space before
        # RoBERTa's first word, so that it has the pieces that it would have within a sentence.
        self._prefix = " " if spaced and config.model_type == "roberta" else ""
        self._longest = min(self._tokenizer.model_max_length, config.max_position_embeddings)
        self._kept: dict[str, Tensor] = {}
        self._room = _KEPT_NUMBERS
        self._scores: dict[Pair, tuple[float, float]] = {}

    @torch.inference_mode()
    def matched(self, pairs: Sequence[Pair]) -> Array:
        """Compute precision and recall, [pairs, 2]. They are 0 where a text is empty."""
        references = {reference for _, reference in pairs}
        for part in in_parts("BERTScore", self._unscored(pairs), 1024):
            texts = dict.fromkeys(chain.from_iterable(part))
            new = self._encode([text for text in texts if text not in self._kept])
            vectors = ChainMap(new, self._kept)
            for prediction, reference in part:
                self._scores[prediction, reference] = _match(
                    vectors[prediction], vectors[reference]
                )
            for text in filter(references.__contains__, new):
                if new[text].numel() <= self._room:
                    self._kept[text] = new[text].clone()  # a view would keep its whole batch
                    self._room -= new[text].numel()
        return np.array([self._scores.get(pair, (0, 0)) for pair in pairs], float)

    def _unscored(self, pairs: Sequence[Pair]) -> list[Pair]:
        """List the pairs that are new, with those of one reference next to one another."""
        by_reference = defaultdict(list)
        for prediction, reference in dict.fromkeys(pairs):
            if prediction and reference and (prediction, reference) not in self._scores:
                by_reference[reference].append((prediction, reference))
        return list(chain.from_iterable(by_reference.values()))

    def _encode(self, texts: Sequence[str]) -> dict[str, Tensor]:
        found: dict[str, Tensor] = {}
        if not texts:
            return found
        prefixed = [self._prefix + text for text in texts]
        rows = self._tokenizer(prefixed, truncation=True, max_length=self._longest).input_ids
        device = self._network.device
        pad = self._tokenizer.pad_token_id or 0
        for batch in by_length(list(map(len, rows)), device):
            ids, real = padded([rows[at] for at in batch], pad, device)
            states = self._network(ids, attention_mask=real).last_hidden_state
            unit_vectors = torch.nn.functional.normalize(states, dim=-1).cpu()
            for at, vectors in zip(batch, unit_vectors, strict=True):
                found[texts[at]] = vectors[: len(rows[at])]
        return found


def _match(prediction: Tensor, reference: Tensor) -> tuple[float, float]:
    cosines = prediction @ reference.T
    # The first and last pieces are special tokens: they may be matched, but don't count.
    if min(cosines.shape) <= 2:
        return 0.0, 0.0
    precision = cosines.amax(1)[1:-1].mean().item()
    recall = cosines.amax(0)[1:-1].mean().item()
    return precision, recall
