"""A model together with its codec: new from training rows, or loaded from a run."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from qgbench.data.store import Prepared
from qgbench.errors import QGBenchError, counted, some
from qgbench.models.base import Codec, Model, Recurrent, Row, Tables
from qgbench.models.pretrained import RANDOM
from qgbench.training.checkpoints import load_checkpoint
from qgbench.training.folder import RunFolder
from qgbench.training.settings import Settings, resolve
from qgbench.training.word_vectors import load_word_vectors

log = logging.getLogger(__name__)


class System(NamedTuple):
    settings: Settings
    tables: Tables
    codec: Codec
    model: Model


def read_rows(data: Prepared, split: str, settings: Settings) -> list[Row]:
    columns = settings.model_class.Codec.columns_for(settings.model)
    return list(data.rows(split, ["id", *columns]))


def new_system(settings: Settings, rows: Sequence[Row], seed: int) -> System:
    torch.manual_seed(seed)
    return _assemble(settings, settings.model_class.Codec.fit(settings.model, rows))


def stored_system(settings: Settings, folder: RunFolder) -> System:
    """With a run's own tables, but not yet its weights."""
    try:
        return _assemble(settings, json.loads(folder.tables.read_bytes()))
    except (QGBenchError, PermissionError, MemoryError, ImportError, RuntimeError):
        raise
    except Exception:  # the tokenisers and configurations inside have no error in common
        raise QGBenchError(f"{folder.tables} is missing or damaged. Restore it.") from None


def load_system(folder: RunFolder, overrides: Mapping[str, Any] | None = None) -> System:
    """A run's best checkpoint, with the length penalty that was chosen for it."""
    record = folder.read_record()
    values = record["settings"] | {"compile": False} | dict(overrides or {})
    settings = resolve(record["model"], values, f"The settings of {folder.path}")
    system = stored_system(settings, folder)
    chosen = load_checkpoint(folder.best, system.model)["length_penalty"]
    if "length_penalties" in (overrides or {}):
        return system
    training = replace(system.settings.training, length_penalties=(chosen,))
    return system._replace(settings=replace(system.settings, training=training))


def _assemble(settings: Settings, tables: Tables) -> System:
    codec = settings.model_class.Codec(settings.model, tables)
    model = settings.model_class(settings.model, codec)
    model.embedding.requires_grad_(not settings.training.freeze_vectors)
    if settings.training.compile and isinstance(model, Recurrent):
        model.compile_advance()
    return System(settings, tables, codec, model)


def initialize(system: System) -> dict[str, Any]:
    """Load pretrained weights or word vectors, and describe them for the run's record."""
    label, version, missing, left_over = system.model.initialize()
    training = system.settings.training
    if not (training.steps or training.epochs) and (missing or label == RANDOM):
        lacking = f"{label} lacks {some(missing)}" if missing else "the weights are random"
        raise QGBenchError(
            f"Without training there is nothing to evaluate: {lacking}. Set steps or epochs above "
            "0, or choose weights that were trained to generate questions."
        )
    if missing:
        log.info("%s lacks %s, which training must learn.", label, some(missing))
    if left_over:
        log.info(
            "%s of %s aren't used: %s", counted(len(left_over), "weight"), label, some(left_over)
        )
    checkpoint = {"version": version, "missing": missing, "left_over": left_over}
    return {
        "initial_weights": label,
        "checkpoint": None if label == RANDOM else checkpoint,
        "vectors": load_word_vectors(training.vectors, system.model, system.codec),
    }
