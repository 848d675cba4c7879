"""Word vectors into a model's embedding, and a table of those that the baselines need."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from qgbench.data.store import Prepared
from qgbench.data.vectors import read_vectors
from qgbench.models.base import Codec, Model, Recurrent
from qgbench.store.run import VectorsUsed
from qgbench.store.vectors import write_trimmed
from qgbench.training.baselines import baseline_names, load_baseline
from qgbench.training.settings import MODELS, resolve


def load_word_vectors(name: str, model: Model, codec: Codec) -> VectorsUsed | None:
    if name == "none":
        return None
    weight, words = model.embedding.weight.data, codec.words
    origin, rows = read_vectors(name, words, weight.size(1))
    table = torch.from_numpy(np.stack(list(rows.values())))
    # Words without a vector keep their seeded random rows, at the same scale.
    weight *= table.std() / weight.std()
    place = {word: index for index, word in enumerate(words)}
    weight[[place[word] for word in rows]] = table
    return VectorsUsed(origin, len(rows), len(words))


def trim_word_vectors(name: str, data: Prepared, out: Path) -> int:
    """Write the vectors of every word that a `paper` or `cpu` preset knows, and count them."""
    words: dict[str, None] = {}
    read = lru_cache(1)(lambda *columns: list(data.span_rows("train", columns)))
    for baseline in map(load_baseline, baseline_names()):
        if baseline.trains and issubclass(model := MODELS[baseline.model], Recurrent):
            for preset in ("paper", "cpu"):
                sizes = resolve(baseline.model, baseline.preset(preset), baseline.name).model
                tables = model.Codec.fit(sizes, read(*model.Codec.columns_for(sizes)))
                words |= dict.fromkeys(tables["words"])
    vectors = read_vectors(name, list(words), sizes.embedding)
    write_trimmed(vectors, out)
    return len(vectors.rows)
