"""The kinds of baseline that need no training, as Generators."""

from collections.abc import Sequence

from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.decoding.generator import Generator
from qgbench.decoding.settings import ServerSettings, Untrained
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.weights import load_prompted


def untrained_generator(
    settings: Untrained,
    examples: Sequence[Row],
    hardware: Hardware,
    seed: int,
    key_variable: str | None,
    commit: str | None = None,
) -> Generator:
    """Load a prompted model, or connect to a server.

    `examples` open each prompt. `commit` is the one to load of a model on the hub.
    """
    if isinstance(settings, ServerSettings):
        from qgbench.decoding.server import ServerGenerator  # a bare GPU host has no HTTP client

        return ServerGenerator(settings, examples, seed, key_variable)
    model, codec = load_prompted(settings, examples, settings.max_length, hardware.device, commit)
    return BeamGenerator(model, codec, settings, hardware, seed=seed)
