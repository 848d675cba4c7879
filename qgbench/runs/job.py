"""A baseline from prepared data to scored test predictions."""

import logging
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import SPLITS, is_bundled, load_recipe
from qgbench.data.store import Prepared
from qgbench.decoding.settings import Untrained
from qgbench.io.files import StrPath, as_json, require_writable, write_json
from qgbench.models.hardware import choose_device, running_on
from qgbench.runs.code import model_code
from qgbench.runs.elsewhere import run_elsewhere
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import (
    KEY_VARIABLE,
    configure,
    default_preset,
    require_readable,
    take_key_variable,
)
from qgbench.runs.plan import data_used, require_same
from qgbench.runs.setup import Setup
from qgbench.runs.trained import run_trained
from qgbench.runs.untrained import run_untrained
from qgbench.scoring.result import Scores
from qgbench.scoring.score import score
from qgbench.store.run import FREE_SETTINGS, Plan
from qgbench.training.baselines import DEFAULT, Baseline, load_baseline
from qgbench.training.settings import Settings

log = logging.getLogger(__name__)

USUAL_LENGTH_RATIO = 0.8, 1.25


@dataclass(frozen=True)
class Run:
    folder: Path
    scores: Scores | None  # None in every `torchrun` process but the first
    evaluations: dict[str, Scores] = field(default_factory=dict)  # on each of `eval_data`


@checked
def run_baseline(
    name: StrPath = DEFAULT,
    *,
    data: StrPath = "squad",
    preset: str | None = None,
    seed: int = 1,
    settings: Mapping[str, Any] | None = None,
    out: StrPath | None = None,
    device: str | None = None,
    eval_data: StrPath | Iterable[StrPath] = (),
) -> Run:
    """Train a baseline, select on dev, and score its test predictions.

    `name` is a bundled baseline or a TOML file of your own. A prompted model isn't trained.
    `settings` overrides the preset. `eval_data` names more data to test it on. Calling again with
    the same arguments resumes the run.
    """
    baseline = load_baseline(name)
    chosen_device = choose_device(device)
    preset = preset or default_preset(chosen_device)
    overrides, key_variable = take_key_variable(baseline.model, settings or {})
    if overrides.get("clip") == math.inf:
        overrides["clip"] = 0  # which says the same, and JSON has no infinity
    resolved = _resolve(baseline, preset, overrides)
    if not 0 <= seed < 2**63:
        raise QGBenchError(f"The seed {seed} is out of range. Choose one from 0 up.")
    prepared = _open(data, SPLITS if baseline.trains else ["test"])
    others = [_open(each, ["test"]) for each in dict.fromkeys(listed(eval_data))]
    if isinstance(resolved, Settings):
        for each in (prepared, *others):
            require_readable(resolved.model_class.Codec.columns_for(resolved.model), each.language)

    plan = Plan(
        baseline=baseline.name,
        model=baseline.model,
        preset=preset,
        seed=int(seed),
        overrides=overrides,
        settings=resolved.flat(),
        data=data_used(prepared),
        description=baseline.description,
        file=baseline.file,
        code=model_code(resolved.model_class) if isinstance(resolved, Settings) else None,
    )
    folder = RunFolder(Path(out or f"runs/{prepared.name}/{baseline.name}.{preset}.seed{seed}"))
    earlier = folder.earlier()
    if earlier:
        require_same(earlier, plan, folder.path)

    with running_on(chosen_device) as hardware:
        setup = Setup(plan, prepared, folder, earlier, hardware, key_variable)
        _finish(setup, resolved, baseline.cost.get(preset))
        if not hardware.leads:
            return Run(folder.path, None)
        trained_on = prepared.folder if baseline.trains else None
        scores = _score(folder, prepared, trained_on)
        if baseline.trains:
            _warn_of_length(scores.protocols["row"].length_ratio)
        harmless = (*FREE_SETTINGS, KEY_VARIABLE)
        passed_on = {key: value for key, value in (settings or {}).items() if key in harmless}
        evaluations = {
            other.name: _score(run_elsewhere(folder, other, hardware, passed_on), other, trained_on)
            for other in others
        }
    return Run(folder.path, scores, evaluations)


def _resolve(baseline: Baseline, preset: str, overrides: Mapping[str, Any]) -> Settings | Untrained:
    values = baseline.preset(preset)
    if "steps" in overrides or "epochs" in overrides:  # either replaces the preset's whole budget
        values |= {"steps": 0, "epochs": 0}
    origin = f"The settings of {baseline.file or baseline.name}"
    return configure(baseline.model, {**values, **overrides}, origin)


def _open(data: StrPath, needed: Collection[str]) -> Prepared:
    """Open prepared data that has these splits."""
    if is_bundled(data) and not Prepared.find(data):  # before the user prepares it in vain
        _require_splits(load_recipe(data).splits, needed, data)
    prepared = Prepared.open(data)
    _require_splits(prepared.splits, needed, data)
    return prepared


def _require_splits(splits: Collection[str], needed: Iterable[str], data: StrPath) -> None:
    lacking = [split for split in needed if split not in splits]
    if not lacking:
        return
    remedy = "Prepare data that has one."
    if "test" in splits:
        remedy = f"To test on it, train on other data: --data squad --eval-data {data}"
    raise QGBenchError(f"{data} has no {lacking[0]} split, which this run needs. {remedy}")


def _finish(setup: Setup, settings: Settings | Untrained, cost: str | None) -> None:
    """Do whatever is left of the run, up to its predictions."""
    folder = setup.folder
    if setup.earlier and setup.earlier.finished:
        if not folder.predictions.exists():
            raise QGBenchError(
                f"{folder.path} holds this run, finished, but {folder.predictions.name} is gone. "
                "Put it back, or train again with another --out."
            )
        log.info("%s already holds this run, finished.", folder.path)
        return
    require_writable(folder.path)
    _announce(setup, cost)
    if isinstance(settings, Settings):
        run_trained(setup, settings)
    elif setup.hardware.leads:
        run_untrained(setup, settings)


def _announce(setup: Setup, cost: str | None) -> None:
    plan = setup.plan
    verb = "Training" if plan.trains else "Running"
    device = setup.hardware.device.type.upper()
    message = f"{verb} {plan.baseline} (preset {plan.preset}) on {plan.data.name}, on the {device}"
    message += f", in {setup.folder.path}."
    if cost:
        message += (
            f" Expect {cost}, before your overrides." if plan.overrides else f" Expect {cost}."
        )
    log.info("%s", message)


def _warn_of_length(ratio: float | None) -> None:
    low, high = USUAL_LENGTH_RATIO
    if ratio is not None and not low <= ratio <= high:
        log.warning(
            "The questions are %.2f times as long as the references, which costs BLEU. Train for "
            "longer, or let dev choose among %s penalties with --set length_penalties=[…].",
            ratio,
            "higher" if ratio < low else "lower",
        )


def _score(folder: RunFolder, data: Prepared, trained_on: Path | None) -> Scores:
    """Score a finished run, store the scores, and clear away what only a resumption needs."""
    has_meteor = bool(find_spec("pycocoevalcap") and find_spec("snowballstemmer"))
    if not has_meteor:
        log.warning("METEOR's tables aren't installed here. Run `qgbench score` elsewhere for it.")
    metrics = None if has_meteor else ["bleu", "rouge-l"]
    scores = score(folder.path, data=data.folder, metrics=metrics, training_data=trained_on)
    stored = folder.scores.read_bytes() if folder.scores.exists() else None
    # Figures from a host that has METEOR aren't given up for fewer.
    if stored is None or (has_meteor and stored != as_json(scores.to_dict()).encode()):
        with folder.claimed():
            folder.resume.unlink(missing_ok=True)
            folder.journal.unlink(missing_ok=True)
            write_json(folder.scores, scores.to_dict())
    return scores
