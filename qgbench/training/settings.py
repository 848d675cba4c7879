"""The settings of the training loop, and a run's whole configuration."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le

from qgbench.base.errors import unknown_name
from qgbench.base.user_code import file_of
from qgbench.base.validation import Invalid, Natural, Positive, build
from qgbench.decoding.settings import UNTRAINED, SearchSettings
from qgbench.models.base import Model, Recurrent
from qgbench.models.changes.own import OwnFunctions
from qgbench.models.changes.settings import SWITCHES, Changes
from qgbench.models.encoder_decoder.network import EncoderDecoder
from qgbench.models.pointer.network import Pointer
from qgbench.models.seq2seq.network import Seq2seq
from qgbench.models.unilm.network import UniLM
from qgbench.training.baselines import FUNCTION_SETTINGS, with_files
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
        """Give one table to store, without the folders above a user's files."""
        values = asdict(self.model) | asdict(self.training)
        return values | with_files(values, lambda name: Path(name).name)

    @property
    def usual_switches(self) -> dict[str, Any]:
        """The model's changes and features where nothing sets them, as a table spells them."""
        usual = {each.name: each.default for each in fields(self.model) if each.name in SWITCHES}
        return {key: list(it) if isinstance(it, tuple) else it for key, it in usual.items()}

    @property
    def function_files(self) -> list[Path]:
        """The files of the user's own changes and features."""
        if not isinstance(self.model, Changes):
            return []
        return [file_of(name) for name in (*self.model.changes, *self.model.own_features)]


def resolve(model: str, values: Mapping[str, Any], origin: str) -> Settings:
    """Share out a flat table between the model and the loop, with every mistake in one error."""
    model_class = MODELS.get(model) or load_user_model(model, origin, [*MODELS, *UNTRAINED])
    if issubclass(model_class.Settings, Changes):  # one name stands for a list of it
        lone = [key for key in FUNCTION_SETTINGS if isinstance(values.get(key), str)]
        values = {**values, **{key: [values[key]] for key in lone}}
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
    if isinstance(built[0], Changes):
        OwnFunctions(built[0])  # a fault in a file needn't wait for the data
    return Settings(model_class, *built)
