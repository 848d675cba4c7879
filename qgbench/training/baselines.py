"""Baselines, bundled or a user's own, and the settings that a preset and its overrides come to.

Free of torch, so that listing baselines is instant.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.user_code import is_in_a_file
from qgbench.base.validation import build
from qgbench.io.files import StrPath, bundled
from qgbench.io.toml import read_toml
from qgbench.store.run import UNTRAINED_MODELS

PRESETS = ("paper", "cpu", "smoke", "best")
DEFAULT = "pointer-wt"
FUNCTION_SETTINGS = ("changes", "features")  # lists that may hold FILE.py:FUNCTION


@dataclass(frozen=True)
class Baseline:
    name: str
    model: str
    description: str = ""
    file: str = ""  # its name, if it is a user's
    checkpoints: str = ""  # a pattern for the hub names that its prompt suits
    settings: dict[str, Any] = field(default_factory=dict)
    cost: dict[str, str] = field(default_factory=dict)
    paper: dict[str, Any] = field(default_factory=dict)
    cpu: dict[str, Any] = field(default_factory=dict)
    smoke: dict[str, Any] = field(default_factory=dict)
    best: dict[str, Any] = field(default_factory=dict)  # only some have been tuned

    @property
    def trains(self) -> bool:
        return self.model not in UNTRAINED_MODELS

    def preset(self, name: str) -> dict[str, Any]:
        """Give all the settings of one preset."""
        if name not in PRESETS:
            raise unknown_name("preset", name, PRESETS)
        if not self.file and name not in self.cost:
            raise QGBenchError(
                f"{self.name} has no {name} preset. Choose from: {', '.join(self.cost)}."
            )
        return self.settings | dict(getattr(self, name))


def baseline_names() -> list[str]:
    return sorted(path.stem for path in bundled("baselines").glob("*.toml"))


def load_baseline(name: StrPath) -> Baseline:
    """Load a bundled baseline by its name, or a user's own by the path of its TOML file."""
    if Path(name).suffix.lower() == ".toml":
        return _load_own(Path(name))
    if str(name) not in baseline_names():
        raise unknown_name("baseline", str(name), baseline_names())
    bases = bundled("baselines")
    values = read_toml(bases / f"{name}.toml", bases)
    return build(Baseline, {"name": str(name), **values}, f"The baseline {name}")


def _load_own(path: Path) -> Baseline:
    own = read_toml(path)
    values = read_toml(path, bundled("baselines"))
    # What the baseline that it extends says of itself no longer holds.
    values |= {"cost": own.get("cost", {}), "description": own.get("description", "")}
    baseline = build(Baseline, values | {"name": path.stem, "file": path.name}, str(path))
    for preset in PRESETS:  # the user's settings beat that baseline's presets
        getattr(baseline, preset).update(own.get("settings", {}) | own.get(preset, {}))
    for table in (baseline.settings, *(getattr(baseline, preset) for preset in PRESETS)):
        table |= with_files(table, lambda name: str(path.parent / name))
    if is_in_a_file(baseline.model):
        return replace(baseline, model=str(path.parent / baseline.model))
    return baseline


def with_files(settings: Mapping[str, Any], move: Callable[[str], str] = str) -> dict[str, Any]:
    """Give those of the settings that name functions in files, with `move` applied to each name."""
    found = {}
    for key in FUNCTION_SETTINGS:
        value = settings.get(key)
        names = value if isinstance(value, list | tuple) else [value]
        if any(is_in_a_file(str(name)) for name in names):
            found[key] = [move(str(name)) if is_in_a_file(str(name)) else name for name in names]
    return found
