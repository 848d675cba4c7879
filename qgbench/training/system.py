"""A model together with its codec, and where its first weights come from."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.models.base import Codec, Model, Recurrent, Row, Tables
from qgbench.models.hardware import Hardware
from qgbench.models.pretrained import RANDOM
from qgbench.store.run import Origin
from qgbench.training.settings import Settings
from qgbench.training.word_vectors import load_word_vectors

log = logging.getLogger(__name__)


class System(NamedTuple):
    settings: Settings
    tables: Tables
    codec: Codec
    model: Model

    def generator(
        self, hardware: Hardware, penalty: float | None = None, seed: int = 1
    ) -> BeamGenerator:
        search = self.settings.training
        search = search if penalty is None else replace(search, length_penalties=(penalty,))
        model = self.model.to(hardware.device)
        exact = search.precision == "float32"
        return BeamGenerator(model, self.codec, search, hardware, seed=seed, exact=exact)


def new_system(settings: Settings, rows: Sequence[Row], seed: int) -> System:
    torch.manual_seed(seed)
    return assemble(settings, settings.model_class.Codec.fit(settings.model, rows))


def assemble(settings: Settings, tables: Tables) -> System:
    codec = settings.model_class.Codec(settings.model, tables)
    model = settings.model_class(settings.model, codec)
    model.embedding.requires_grad_(not settings.training.freeze_vectors)
    if settings.training.compile and isinstance(model, Recurrent):
        model.compile_advance()
    return System(settings, tables, codec, model)


def initialize(system: System) -> Origin:
    """Load pretrained weights or word vectors."""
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
    if unused := len(left_over):
        log.info("%s of %s aren't used: %s", counted(unused, "weight"), label, some(left_over))
    checkpoint = {"version": version, "missing": missing, "left_over": left_over}
    vectors = load_word_vectors(training.vectors, system.model, system.codec)
    return Origin(label, None if label == RANDOM else checkpoint, vectors)
