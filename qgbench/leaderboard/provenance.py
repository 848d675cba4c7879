"""What a baseline's run says of itself, as the fields of an entry."""

import json
import shlex
from typing import Any

from qgbench.leaderboard.private import public_value
from qgbench.models.changes.settings import SWITCHES, TAGS
from qgbench.runs.naming import label_of
from qgbench.scoring.makers import training_data_of
from qgbench.store.entry import Provenance
from qgbench.store.run import RUN, FinishedRun
from qgbench.training.baselines import load_baseline


def provenance_of(run: FinishedRun) -> Provenance:
    """Describe a run, with the command that would repeat it."""
    weights = public_value(run.initial_weights)
    if run.vectors:
        weights += f", with the vectors of {public_value(run.vectors.origin)}"
    description = run.description or run.file or load_baseline(run.baseline).description
    label = label_of(_switched(run))
    short = label.replace("=true", "").replace("=", "-")
    return Provenance(
        name=".".join(filter(None, [run.baseline, run.preset, short, f"seed{run.seed}"])),
        description=f"{description} ({label})" if label else description,
        training_data=training_data_of(run),
        initial_weights=weights,
        budget=_budget(run),
        training_time=_training_time(run) if run.trains else None,
        command=_command(run),
        run=RUN.table(run),
    )


def _switched(run: FinishedRun) -> dict[str, Any]:
    """Give the overrides that change what the model reads, and so make it another system."""
    switches = {key: run.settings[key] for key in SWITCHES if key in run.overrides}
    if run.file or not switches:
        return switches
    usual = {"changes": [], "features": list(TAGS) if run.model == "pointer" else []}
    usual |= load_baseline(run.baseline).preset(run.preset)
    return {key: value for key, value in switches.items() if value != usual.get(key, False)}


def _command(run: FinishedRun) -> str:
    words = ["qgbench", "run-baseline", run.file or run.baseline]
    words += ["--data", run.trained_on or run.data.name]
    words += ["--preset", run.preset, "--seed", str(run.seed)]
    if run.trained_on:
        words += ["--eval-data", run.data.name]
    for key, value in public_value(run.overrides).items():
        words += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join(words)


def _budget(run: FinishedRun) -> str:
    preset = f"{run.preset} preset with overrides" if run.overrides else f"{run.preset} preset"
    if run.trains:
        return f"{preset}, {run.trained.examples:,} examples"
    return f"{preset}, {run.settings.get('examples', 0)}-shot"


def _training_time(run: FinishedRun) -> str:
    """On a CPU it is summed over the cores, so that other jobs on the machine don't count."""
    machine = run.hardware
    if machine.kind != "cpu":
        return f"{_minutes(run.seconds.training)} minutes on {machine.processes} × {machine.device}"
    minutes = _minutes(machine.processes * run.processor_seconds.training)
    return f"{minutes} core-minutes on {machine.device}"


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:.0f}" if seconds >= 600 else f"{seconds / 60:.1f}"
