"""The settings of the training loop and the search, and a run's whole configuration."""

from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields
from typing import Any, Literal

from qgbench.config import build, require
from qgbench.errors import QGBenchError, unknown_name
from qgbench.models.base import Model, Recurrent
from qgbench.models.encoder_decoder import EncoderDecoder
from qgbench.models.pointer import Pointer
from qgbench.models.seq2seq import Seq2seq
from qgbench.models.unilm import UniLM

MODELS: dict[str, type[Model]] = {
    "pointer": Pointer,
    "seq2seq": Seq2seq,
    "unilm": UniLM,
    "encoder-decoder": EncoderDecoder,
}


@dataclass(frozen=True)
class TrainingSettings:
    batch_size: int
    learning_rate: float
    beam: int
    steps: int = 0  # 0 leaves it to `epochs`
    epochs: int = 0  # with both at 0, pretrained weights are only evaluated
    schedule: Literal["constant", "linear"] = "constant"
    warmup: float = 0.0  # as a share of the steps
    weight_decay: float = 0.0
    clip: float = 5.0
    vectors: str = "none"
    freeze_vectors: bool = False
    evaluations: int = 5  # each one also saves a checkpoint
    patience: int = 0  # stop after so many in a row without a gain; 0 never stops early
    dev_rows: int = 0  # 0 is all of dev
    length_penalties: tuple[float, ...] = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)
    max_length: int = 32
    no_repeat: int = 0
    decode_batch_size: int = 0  # 0 suits it to the device and the model
    compile: bool = False
    cuda_graphs: bool = True

    def __post_init__(self) -> None:
        positive = "batch_size learning_rate beam clip evaluations".split()
        natural = "steps epochs patience dev_rows no_repeat weight_decay decode_batch_size".split()
        require(
            *((getattr(self, name) > 0, f"{name} must be above 0.") for name in positive),
            *((getattr(self, name) >= 0, f"{name} can't be negative.") for name in natural),
            (0 <= self.warmup <= 1, "warmup must be from 0 to 1."),
            (self.max_length > 1, "max_length must be above 1."),
            (min(self.length_penalties, default=-1) >= 0, "length_penalties takes numbers from 0."),
        )


@dataclass(frozen=True)
class Settings:
    model_class: type[Model]
    model: Any
    training: TrainingSettings

    def flat(self) -> dict[str, Any]:
        return asdict(self.model) | asdict(self.training)

    def defaults(self) -> dict[str, Any]:
        every = (*fields(self.model), *fields(self.training))
        return {field.name: field.default for field in every if field.default is not MISSING}


def resolve(model: str, values: Mapping[str, Any], origin: str) -> Settings:
    """Share out a flat table between the model and the loop, with every mistake in one error."""
    if model not in MODELS:
        raise QGBenchError(f"{origin}: {unknown_name('model', model, MODELS)}")
    kinds = MODELS[model].Settings, TrainingSettings
    names = [[field.name for field in fields(kind)] for kind in kinds]
    known = [*names[0], *names[1]]
    problems = [str(unknown_name("setting", key, known)) for key in values if key not in known]
    built: list[Any] = []
    for kind, own in zip(kinds, names, strict=True):
        try:
            built.append(build(kind, {key: values[key] for key in own if key in values}, origin))
        except QGBenchError as error:
            problems += [line.strip() for line in str(error).splitlines()[1:]]
    if not issubclass(MODELS[model], Recurrent):
        unset = {"vectors": "none", "compile": False}
        asked = [key for key, default in unset.items() if values.get(key, default) != default]
        problems += [f"{key} is only for the recurrent models." for key in asked]
    if problems:
        raise QGBenchError("\n  ".join([f"{origin}:", *problems]))
    return Settings(MODELS[model], *built)
