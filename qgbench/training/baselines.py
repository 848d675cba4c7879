"""The bundled baselines, and the settings that a preset and its overrides come to.

Free of torch, so that listing baselines is instant.
"""

from dataclasses import dataclass, field
from typing import Any

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.validation import build
from qgbench.io.files import bundled
from qgbench.io.toml import read_toml

PRESETS = ("paper", "cpu", "smoke", "best")
DEFAULT = "pointer-wt"


@dataclass(frozen=True)
class Baseline:
    name: str
    description: str
    model: str
    settings: dict[str, Any]
    cost: dict[str, str]
    paper: dict[str, Any] = field(default_factory=dict)
    cpu: dict[str, Any] = field(default_factory=dict)
    smoke: dict[str, Any] = field(default_factory=dict)
    best: dict[str, Any] = field(default_factory=dict)  # only some have been tuned

    def preset(self, name: str) -> dict[str, Any]:
        if name not in PRESETS:
            raise unknown_name("preset", name, PRESETS)
        if name not in self.cost:
            raise QGBenchError(
                f"{self.name} has no {name} preset. Choose from: {', '.join(self.cost)}."
            )
        return self.settings | dict(getattr(self, name))


def baseline_names() -> list[str]:
    return sorted(path.stem for path in bundled("baselines").glob("*.toml"))


def load_baseline(name: str) -> Baseline:
    if name not in baseline_names():
        raise unknown_name("baseline", name, baseline_names())
    values = read_toml(bundled("baselines") / f"{name}.toml", bundled("baselines"))
    return build(Baseline, {"name": name, **values}, f"The baseline {name}")
