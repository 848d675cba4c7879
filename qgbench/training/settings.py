"""The settings of the training loop, and a run's whole configuration."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le

from qgbench.base.errors import unknown_name
from qgbench.base.validation import Invalid, Natural, Positive, build
from qgbench.decoding.settings import UNTRAINED, SearchSettings
from qgbench.models.base import Model, Recurrent
from qgbench.models.encoder_decoder.network import EncoderDecoder
from qgbench.models.pointer.network import Pointer
from qgbench.models.seq2seq.network import Seq2seq
from qgbench.models.unilm.network import UniLM
from qgbench.training.user_models import load_user_model

MODELS: dict[str, type[Model]] = {
    "pointer": Pointer,
    "seq2seq": Seq2seq,
    "unilm": UniLM,
    "encoder-decoder": EncoderDecoder,
}


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(SearchSettings):
    batch_size: Positive
    learning_rate: Annotated[float, Gt(0)]
    steps: Natural = 0  # 0 leaves it to `epochs`
    epochs: Natural = 0  # with both at 0, pretrained weights are only evaluated
    schedule: Literal["constant", "linear"] = "constant"
    warmup: Annotated[float, Ge(0), Le(1)] = 0.0  # as a share of the steps
    weight_decay: Annotated[float, Ge(0)] = 0.0
    clip: Annotated[float, Ge(0)] = 5.0  # 0 never clips
    vectors: str = "none"
    freeze_vectors: bool = False
    evaluations: Positive = 5  # each one also saves a checkpoint
    patience: Natural = 0  # stop after so many in a row without a gain; 0 never stops early
    dev_rows: Natural = 0  # 0 is all of dev
    train_share: Annotated[float, Gt(0), Le(1)] = 1.0  # of the training rows, drawn by the seed
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    compile: bool = False
    cuda_graphs: bool = True


@dataclass(frozen=True)
class Settings:
    model_class: type[Model]
    model: Any
    training: TrainingSettings

    def flat(self) -> dict[str, Any]:
        return asdict(self.model) | asdict(self.training)


def resolve(model: str, values: Mapping[str, Any], origin: str) -> Settings:
    """Share out a flat table between the model and the loop, with every mistake in one error."""
    model_class = MODELS.get(model) or load_user_model(model, origin, [*MODELS, *UNTRAINED])
    kinds = model_class.Settings, TrainingSettings
    known = [field.name for kind in kinds for field in fields(kind)]
    problems = [str(unknown_name("setting", key, known)) for key in values if key not in known]
    built: list[Any] = []
    for kind in kinds:
        try:
            built.append(build(kind, values, origin, known_only=False))
        except Invalid as error:
            problems += error.problems
    if not issubclass(model_class, Recurrent):
        unset = {"vectors": "none", "compile": False}
        asked = [key for key, default in unset.items() if values.get(key, default) != default]
        problems += [f"{key} is only for the recurrent models." for key in asked]
    if problems:
        raise Invalid(origin, problems)
    return Settings(model_class, *built)
