"""The kinds of baseline that need no training, as Generators."""

from collections.abc import Sequence
from dataclasses import dataclass

from qgbench.base.cpu import arrange_for_cpu
from qgbench.base.validation import Positive, require
from qgbench.decoding.beam_generator import BeamGenerator, Penalties, SearchSettings
from qgbench.decoding.generator import Generator
from qgbench.decoding.server import ServerGenerator, ServerSettings
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.prompts import PromptSettings
from qgbench.models.prompted.weights import load_prompted


@dataclass(frozen=True, kw_only=True)
class LocalSettings(PromptSettings, SearchSettings):
    beam: Positive = 1
    length_penalties: Penalties = (1.0,)

    def __post_init__(self) -> None:
        PromptSettings.__post_init__(self)
        SearchSettings.__post_init__(self)
        require((len(self.length_penalties) == 1, "length_penalties takes only one here."))


Untrained = LocalSettings | ServerSettings
UNTRAINED: dict[str, type[Untrained]] = {"prompted": LocalSettings, "server": ServerSettings}


def untrained_generator(
    settings: Untrained, examples: Sequence[Row], hardware: Hardware, seed: int
) -> Generator:
    if isinstance(settings, ServerSettings):
        return ServerGenerator(settings, examples, seed)
    model, codec = load_prompted(settings, examples, settings.max_length)
    if hardware.device.type == "cpu":
        arrange_for_cpu(model)
    return BeamGenerator(model.to(hardware.device), codec, settings, hardware, seed=seed)
