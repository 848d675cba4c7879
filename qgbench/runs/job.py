"""A baseline from prepared data to scored test predictions."""

import logging
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import SPLITS, is_bundled, load_recipe
from qgbench.data.store import Prepared
from qgbench.io.files import StrPath, as_json, require_writable, write_json
from qgbench.models.hardware import choose_device, running_on
from qgbench.runs.elsewhere import run_elsewhere
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import configure, require_readable
from qgbench.runs.record import FREE_SETTINGS, DataUsed, Plan
from qgbench.runs.trained import run_trained
from qgbench.runs.untrained import run_untrained
from qgbench.scoring.result import Scores
from qgbench.scoring.score import score
from qgbench.training.baselines import DEFAULT, load_baseline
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
    `settings` overrides the preset. `eval_data` names more prepared data to test it on. Calling
    again with the same arguments resumes the run.
    """
    baseline, chosen_device = load_baseline(name), choose_device(device)
    preset = preset or ("paper" if chosen_device.type == "cuda" else "cpu")
    values, seed, name = baseline.preset(preset), int(seed), baseline.name
    # JSON has no infinity, and 0 says the same.
    settings = {k: 0 if k == "clip" and v == math.inf else v for k, v in (settings or {}).items()}
    if {"steps", "epochs"} & set(settings):  # either replaces the preset's whole budget
        values |= {"steps": 0, "epochs": 0}
    values |= settings
    resolved = configure(baseline.model, values, f"The settings of {baseline.file or name}")
    if not 0 <= seed < 2**63:
        raise QGBenchError(f"The seed {seed} is out of range. Choose one from 0 up.")
    if isinstance(resolved, Settings) and is_bundled(data) and not Prepared.find(data):
        _require_splits(load_recipe(data).splits, SPLITS, data)  # before they prepare it in vain
    prepared = Prepared.open(data)
    trains = isinstance(resolved, Settings)
    _require_splits(prepared.splits, SPLITS if trains else ["test"], data)
    others = [Prepared.open(each) for each in dict.fromkeys(listed(eval_data))]
    for other in [prepared, *others]:
        _require_splits(other.splits, ["test"], other.name)
        if isinstance(resolved, Settings):
            require_readable(resolved.model_class.Codec.columns_for(resolved.model), other.language)
    folder = RunFolder(Path(out or f"runs/{prepared.name}/{name}.{preset}.seed{seed}"))
    used = DataUsed.of(prepared.manifest)
    plan = Plan(name, baseline.model, preset, seed, settings, resolved.flat(), used)
    plan = replace(plan, description=baseline.description, file=baseline.file)
    if (earlier := folder.earlier()) and earlier.began_under_older_preset(
        plan, resolved.defaults()
    ):
        log.warning(
            "The preset has changed since %s began, so it keeps its own settings.", folder.path
        )
        resolved = configure(baseline.model, earlier.settings | settings, str(folder.record))
        plan = replace(plan, settings=resolved.flat())
    if earlier:
        folder.require_same(earlier, plan, resolved.defaults())
    with running_on(chosen_device) as hardware:
        if earlier and earlier.finished:
            if not folder.predictions.exists():
                raise QGBenchError(
                    f"{folder.path} holds this run, finished, but {folder.predictions.name} is "
                    "gone. Put it back, or train again with another --out."
                )
            log.info("%s already holds this run, finished.", folder.path)
        else:
            require_writable(folder.path)
            cost = baseline.cost.get(preset, "")
            cost = cost and f" Expect {cost}{', before your overrides' * bool(settings)}."
            where = f"{prepared.name}, on the {chosen_device.type.upper()}, in {folder.path}"
            verb = "Training" if trains else "Running"
            log.info("%s %s (preset %s) on %s.%s", verb, name, preset, where, cost)
            if isinstance(resolved, Settings):
                run_trained(plan, earlier, resolved, prepared, folder, hardware)
            elif hardware.leads:
                run_untrained(plan, earlier, resolved, prepared, folder, hardware)
        if not hardware.leads:
            return Run(folder.path, None)
        scores = _score(folder, prepared)
        if trains:
            _warn_of_length(scores.protocols["row"].length_ratio)
        free = {key: value for key, value in settings.items() if key in FREE_SETTINGS}
        tested = {o.name: _score(run_elsewhere(folder, o, hardware, free), o) for o in others}
    return Run(folder.path, scores, tested)


def _require_splits(splits: Collection[str], needed: Iterable[str], data: StrPath) -> None:
    if lacking := [split for split in needed if split not in splits]:
        remedy = f"To test on it, train on other data: --data squad --eval-data {data}"
        remedy = remedy if "test" in splits else "Prepare data that has one."
        raise QGBenchError(f"{data} has no {lacking[0]} split, which this run needs. {remedy}")


def _warn_of_length(ratio: float | None) -> None:
    low, high = USUAL_LENGTH_RATIO
    if ratio is not None and not low <= ratio <= high:
        log.warning(
            "The questions are %.2f times as long as the references, which costs BLEU. Train for "
            "longer, or let dev choose among %s penalties with --set length_penalties=[…].",
            *(ratio, "higher" if ratio < low else "lower"),
        )


def _score(folder: RunFolder, data: Prepared) -> Scores:
    metrics = None
    if not (find_spec("pycocoevalcap") and find_spec("snowballstemmer")):
        log.warning("METEOR's tables aren't installed here. Run `qgbench score` elsewhere for it.")
        metrics = ["bleu", "rouge-l"]
    scores = score(folder.path, data=data.folder, metrics=metrics)
    stored = folder.scores.read_bytes() if folder.scores.exists() else None
    # Figures from a host that has METEOR aren't given up for fewer.
    if stored is None or (not metrics and stored != as_json(scores.to_dict()).encode()):
        with folder.claimed():
            for spent in (folder.resume, folder.decoded):
                spent.unlink(missing_ok=True)
            write_json(folder.scores, scores.to_dict())
    return scores
