"""The default folder of a run, which tells it from the runs that differ by a setting."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgbench.store.run import FREE_SETTINGS, Plan
from qgbench.training.baselines import FUNCTION_SETTINGS

_PLAIN_VALUE = re.compile(r"[\w.+-]{1,24}", re.ASCII)
_LONGEST_LABEL = 80


def usual_folder(plan: Plan, label: str = "") -> Path:
    """Give runs/DATA/NAME.PRESET.seedN, with any label before the seed."""
    parts = [plan.baseline, plan.preset, label, f"seed{plan.seed}"]
    return Path("runs", plan.data.name, ".".join(filter(None, parts)))


def changes_to(preset: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the overrides that make a run another than its preset's."""
    return {
        key: value
        for key, value in overrides.items()
        if key not in FREE_SETTINGS and preset.get(key) != value
    }


def label_of(settings: Mapping[str, Any]) -> str:
    """Write settings as part of a file's name. What wouldn't fit there becomes a digest."""
    label = ".".join(f"{key}={_short(_joined(key, settings[key]))}" for key in sorted(settings))
    return label if len(label) <= _LONGEST_LABEL else f"set={_digest(label)}"


def _joined(key: str, value: Any) -> Any:
    """Write a list of features or changes as pos+idea-overlap."""
    if key not in FUNCTION_SETTINGS or not isinstance(value, str | list | tuple):
        return value
    names = [value] if isinstance(value, str) else value
    return "+".join(Path(str(name)).name.replace(".py:", "-") for name in names) or "none"


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text if _PLAIN_VALUE.fullmatch(text) else _digest(text)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
