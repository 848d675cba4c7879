"""The settings of a search, and of the two kinds of baseline that need no training."""

import re
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Le, Len

from qgbench.base.validation import Natural, Positive, require
from qgbench.models.prompted.prompts import PromptSettings

Penalties = Annotated[tuple[Annotated[float, Ge(0)], ...], Len(1)]


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    beam: Positive
    length_penalties: Penalties = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)
    max_length: Annotated[int, Gt(1)] = 32
    no_repeat: Natural = 0
    decode_batch_size: Natural = 0  # 0 suits it to the device and the model
    temperature: Annotated[float, Ge(0)] = 0.0  # above 0 it samples, and the beam isn't used
    top_p: Annotated[float, Gt(0), Le(1)] = 1.0

    def __post_init__(self) -> None:
        require((self.top_p == 1 or self.temperature > 0, "top_p needs a temperature above 0."))


@dataclass(frozen=True, kw_only=True)
class LocalSettings(PromptSettings, SearchSettings):
    """A prompted model that runs on this machine."""

    beam: Positive = 1
    length_penalties: Penalties = (1.0,)

    def __post_init__(self) -> None:
        PromptSettings.__post_init__(self)
        SearchSettings.__post_init__(self)
        require((len(self.length_penalties) == 1, "length_penalties takes only one here."))


@dataclass(frozen=True, kw_only=True)
class ServerSettings(PromptSettings):
    """`weights` is the server's name for the model, and `max_source` counts words.

    A setting that is None isn't sent, since each is refused by some server.
    """

    url: str
    max_length: Positive | None = None
    temperature: Annotated[float, Ge(0)] | None = None
    top_p: Annotated[float, Gt(0), Le(1)] | None = None
    send_seed: bool = False
    concurrency: Annotated[int, Gt(0), Le(256)] = 8
    retries: Natural = 6
    timeout: Annotated[float, Gt(0)] = 120.0

    def __post_init__(self) -> None:
        super().__post_init__()
        # A run's record keeps the address, so it may hold no password or query.
        is_plain = bool(re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", self.url))
        advice = "url must be like http://localhost:8080/v1. For a key, set key_variable."
        require((is_plain, advice))


Untrained = LocalSettings | ServerSettings
UNTRAINED: dict[str, type[Untrained]] = {"prompted": LocalSettings, "server": ServerSettings}
