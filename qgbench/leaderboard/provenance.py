"""What a baseline's run says of itself, as the fields of an entry."""

import json
import shlex

from qgbench.leaderboard.entries import Provenance
from qgbench.store.run import RUN, FinishedRun
from qgbench.training.baselines import load_baseline


def provenance_of(run: FinishedRun) -> Provenance:
    own = run.trained_on or run.data.name
    options = ["--data", own, "--preset", run.preset, "--seed", str(run.seed)]
    options += ["--eval-data", run.data.name] * bool(run.trained_on)
    for key, value in run.overrides.items():
        options += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    vectors = f", with the vectors of {run.vectors.origin}" if run.vectors else ""
    overridden = " with overrides" * bool(run.overrides)
    trained, shots = run.trains, run.settings.get("examples", 0)
    seen = f"{run.trained.examples:,} examples" if trained else f"{shots}-shot"
    return Provenance(
        name=f"{run.baseline}.{run.preset}.seed{run.seed}",
        description=run.description or run.file or load_baseline(run.baseline).description,
        training_data=own if trained or shots else None,
        initial_weights=run.initial_weights + vectors,
        budget=f"{run.preset} preset{overridden}, {seen}",
        training_time=_training_time(run) if trained else None,
        command=shlex.join(["qgbench", "run-baseline", run.file or run.baseline, *options]),
        run=RUN.table(run),
    )


def _training_time(run: FinishedRun) -> str:
    """On a CPU it is summed over the cores, so that other jobs on the machine don't count."""
    machine = run.hardware
    if machine.kind == "cuda":
        return f"{_minutes(run.seconds.training)} minutes on {machine.processes} × {machine.device}"
    minutes = _minutes(machine.processes * run.processor_seconds.training)
    return f"{minutes} core-minutes on {machine.device}"


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:.0f}" if seconds >= 600 else f"{seconds / 60:.1f}"
