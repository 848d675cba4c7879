"""A run's record, and which parts of it make it that run."""

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

import torch

from qgbench.annotate.taggers import Annotation
from qgbench.models.hardware import Machine
from qgbench.store.prepared import Manifest, SourceFile, checksums
from qgbench.training.system import Origin
from qgbench.version import __version__

# These change how a run is computed, not what it computes.
FREE_SETTINGS = (
    "decode_batch_size",
    "precision",
    "compile",
    "cuda_graphs",
    "concurrency",
    "retries",
    "timeout",
)


@dataclass(frozen=True)
class SplitUsed:
    rows: int
    fingerprint: str
    standard: bool | None


@dataclass(frozen=True)
class DataUsed:
    name: str
    key: str
    sources: dict[str, list[SourceFile]]
    tagger: str
    versions: dict[str, str]
    entities: Literal["names", "all"]
    splits: dict[str, SplitUsed]

    @classmethod
    def of(cls, m: Manifest) -> "DataUsed":
        splits = {k: SplitUsed(v.rows, v.fingerprint, v.standard) for k, v in m.splits.items()}
        return cls(m.name, m.key, m.sources, m.tagger, m.versions, m.recipe.entities, splits)

    @property
    def annotation(self) -> Annotation:
        return Annotation(self.tagger, self.entities, self.versions)


@dataclass(frozen=True)
class Plan:
    """What a run was asked to do."""

    baseline: str
    model: str
    preset: str
    seed: int
    overrides: dict[str, Any]
    settings: dict[str, Any]
    data: DataUsed
    _: KW_ONLY
    description: str = ""
    file: str = ""  # the name of the user's own TOML file, if the baseline is one

    def _identity(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """Not the data's key, which changes when a newer qgbench prepares the same rows again."""
        data, settings = self.data, {**defaults, **self.settings}
        facts = {"baseline": self.baseline, "preset": self.preset, "seed": self.seed}
        facts |= {key: value for key, value in settings.items() if key not in FREE_SETTINGS}
        facts |= {"data": data.name, "entities setting": data.entities, "tagger": data.tagger}
        facts |= {f"{name} split": split.fingerprint for name, split in data.splits.items()}
        facts |= {tool: version for tool, version in data.versions.items() if tool != "qgbench"}
        facts["source checksum"] = " ".join(each[:8] for each in checksums(data.sources))
        return dict(json.loads(json.dumps(facts)))

    def began_under_older_preset(self, wanted: "Plan", defaults: Mapping[str, Any]) -> bool:
        """The command is the same, and only a bundled preset has changed since."""
        own, others = (
            {k: v for k, v in plan.overrides.items() if k not in FREE_SETTINGS}
            for plan in (self, wanted)
        )
        return (
            not (self.file or wanted.file)
            and own == json.loads(json.dumps(others, default=str))
            and bool(self.differences(wanted, defaults))
            and not self.differences(replace(wanted, settings=self.settings), defaults)
        )

    def differences(self, wanted: "Plan", defaults: Mapping[str, Any]) -> list[str]:
        """A setting that is newer than this run had its default here."""
        old, new = self._identity(defaults), wanted._identity(defaults)
        return [f"{k} is {old.get(k)}, not {v}" for k, v in new.items() if old.get(k) != v]


@dataclass(frozen=True)
class Clock:
    training: float
    decoding: float


@dataclass(frozen=True)
class Trained:
    step: int
    examples: int


@dataclass(frozen=True)
class RunRecord(Origin, Plan):
    parameters: int
    unproducible: dict[str, dict[str, float]]
    hardware: Machine
    versions: dict[str, str]
    finished: bool
    checksums: dict[str, str] = field(default_factory=dict, kw_only=True)  # by file; 0.1.0 had none


@dataclass(frozen=True)
class FinishedRun(RunRecord):
    seconds: Clock
    processor_seconds: Clock
    dropped_placeholders: int
    trained: Trained
    selected: dict[str, int | float]
    cut_passages: int | None = None  # test rows too long for the model; 0.1.0 didn't count
    trained_on: str | None = None  # for a test on other data, which `data` then describes


def versions() -> dict[str, str]:
    return {"qgbench": __version__, "torch": str(torch.__version__)}
