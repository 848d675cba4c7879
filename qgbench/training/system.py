"""A model together with its codec: new from training rows, or loaded from a run."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from qgbench.data.store import Prepared
from qgbench.data.vectors import read_vectors, write_trimmed
from qgbench.models.base import Codec, Model, Row
from qgbench.training.baselines import baseline_names, load_baseline
from qgbench.training.checkpoints import load_checkpoint
from qgbench.training.folder import RunFolder
from qgbench.training.settings import Settings, resolve


class System(NamedTuple):
    settings: Settings
    tables: dict[str, list[str]]
    codec: Codec
    model: Model


def read_rows(data: Prepared, split: str, settings: Settings) -> list[Row]:
    columns = settings.model_class.Codec.columns_for(settings.model)
    return list(data.rows(split, ["id", *columns]))


def new_system(settings: Settings, rows: Sequence[Row], seed: int) -> System:
    torch.manual_seed(seed)
    return _assemble(settings, settings.model_class.Codec.fit(settings.model, rows))


def load_system(folder: RunFolder) -> System:
    record = folder.read_record()
    settings = resolve(record["model"], record["settings"], str(folder.record))
    system = _assemble(settings, json.loads(folder.tables.read_bytes()))
    load_checkpoint(folder.best, system.model)
    return system


def _assemble(settings: Settings, tables: dict[str, list[str]]) -> System:
    codec = settings.model_class.Codec(settings.model, tables)
    model = settings.model_class(settings.model, codec)
    model.embedding.requires_grad_(not settings.training.freeze_vectors)
    if settings.training.compile:
        model.advance = torch.compile(model.advance, dynamic=True)
    return System(settings, tables, codec, model)


def load_word_vectors(system: System) -> dict[str, Any] | None:
    """Fill the embedding, and describe the vectors for the run's record."""
    if (name := system.settings.training.vectors) == "none":
        return None
    weight, words = system.model.embedding.weight.data, system.codec.words
    origin, rows = read_vectors(name, words, weight.size(1))
    table = torch.from_numpy(np.stack(list(rows.values())))
    # Words without a vector keep their seeded random rows, at the same scale.
    weight *= table.std() / weight.std()
    place = {word: index for index, word in enumerate(words)}
    weight[[place[word] for word in rows]] = table
    return {"origin": origin, "words_found": len(rows), "words": len(words)}


def trim_word_vectors(name: str, data: Prepared, out: Path) -> int:
    """Write the vectors of every word that a `paper` or `cpu` preset knows, and count them."""
    words: dict[str, None] = {}
    rows: dict[tuple[str, ...], list[Row]] = {}
    for baseline in map(load_baseline, baseline_names()):
        for preset in ("paper", "cpu"):
            settings = resolve(baseline.model, baseline.preset(preset), baseline.name)
            codec = settings.model_class.Codec
            if (columns := tuple(codec.columns_for(settings.model))) not in rows:
                rows = {columns: read_rows(data, "train", settings)}
            words |= dict.fromkeys(codec.fit(settings.model, rows[columns])["words"])
    vectors = read_vectors(name, list(words), settings.model.embedding)
    write_trimmed(vectors, out)
    return len(vectors.rows)
