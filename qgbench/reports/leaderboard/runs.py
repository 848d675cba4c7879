"""What a baseline's run says of itself, as the fields of an entry."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from qgbench.training.baselines import load_baseline
from qgbench.training.folder import RunFolder


def run_facts(folder: RunFolder) -> dict[str, Any]:
    run = folder.read_finished()
    name, preset, seed = run["baseline"], run["preset"], run["seed"]
    options = ["--data", run["data"]["name"], "--preset", preset, "--seed", str(seed)]
    for key, value in run["overrides"].items():
        options += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    start = run["initial_weights"]
    if run["vectors"]:
        start += f", with the vectors of {run['vectors']['origin']}"
    examples = f"{run['trained']['examples']:,} examples"
    return {
        "name": f"{name}.{preset}.seed{seed}",
        "description": load_baseline(name).description,
        "training_data": run["data"]["name"],
        "initial_weights": start,
        "budget": f"{preset} preset{' with overrides' * bool(run['overrides'])}, {examples}",
        "training_time": _training_time(run),
        "command": shlex.join(["qgbench", "run-baseline", name, *options]),
        "run": run,
    }


def _training_time(run: Mapping[str, Any]) -> str:
    """On a CPU it is summed over the cores, so that other jobs on the machine don't count."""
    hardware = run["hardware"]
    if hardware["kind"] == "cuda":
        device = f"{hardware['processes']} × {hardware['device']}"
        return f"{_minutes(run['seconds']['training'])} minutes on {device}"
    minutes = _minutes(hardware["processes"] * run["processor_seconds"]["training"])
    return f"{minutes} core-minutes on {hardware['device']}"


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:.0f}" if seconds >= 600 else f"{seconds / 60:.1f}"
