"""A baseline from prepared data to scored test predictions."""

import logging
import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.user_code import is_in_a_file
from qgbench.data.recipes import SPLITS, is_bundled, load_recipe
from qgbench.data.store import Prepared
from qgbench.decoding.settings import Untrained
from qgbench.io.files import StrPath, as_json, require_writable, write_json
from qgbench.models.hardware import choose_device, running_on
from qgbench.runs.code import model_code
from qgbench.runs.elsewhere import run_elsewhere
from qgbench.runs.evaluation_data import open_evaluation_data
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import (
    KEY_VARIABLE,
    MODEL_FILE,
    configure,
    default_preset,
    require_readable,
    take_key_variable,
)
from qgbench.runs.naming import changes_to, label_of, usual_folder
from qgbench.runs.plan import data_used, is_same, require_same
from qgbench.runs.setup import Setup
from qgbench.runs.testing import Test
from qgbench.runs.trained import run_trained
from qgbench.runs.untrained import run_untrained
from qgbench.scoring.result import Scores
from qgbench.scoring.score import score
from qgbench.store.run import FREE_SETTINGS, RUN, Plan, RunRecord
from qgbench.training.baselines import DEFAULT, Baseline, load_baseline, with_files
from qgbench.training.settings import Settings

log = logging.getLogger(__name__)

USUAL_LENGTH_RATIO = 0.8, 1.25


@dataclass(frozen=True)
class Run:
    folder: Path  # which holds the predictions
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
    split: str | None = None,
    limit: int | None = None,
) -> Run:
    """Train a baseline, select on dev, and score its test predictions.

    `name` is a bundled baseline or a TOML file of your own. A prompted model isn't trained.
    `settings` overrides the preset. `eval_data` names more data to test it on. With `split="dev"`
    or a `limit` on the rows, it is a trial on dev, which leaves the test split for later. Calling
    again with the same arguments resumes the run.
    """
    baseline = load_baseline(name)
    chosen_device = choose_device(device)
    preset = preset or default_preset(chosen_device)
    overrides, key_variable = _overrides(baseline, settings or {})
    resolved = _resolve(baseline, preset, overrides)
    if not 0 <= seed < 2**63:
        raise QGBenchError(f"The seed {seed} is out of range. Choose one from 0 up.")
    other_data = list(dict.fromkeys(listed(eval_data)))
    split = _choose_split(split, limit, bool(other_data))
    prepared = _open(data, SPLITS if baseline.trains else [split])

    code = None
    if isinstance(resolved, Settings):
        code = model_code(resolved.model_class, resolved.function_files)
    plan = Plan(
        baseline=baseline.name,
        model=Path(baseline.model).name,  # without the folders above a user's file
        preset=preset,
        seed=int(seed),
        overrides=overrides,
        settings=resolved.flat(),
        data=data_used(prepared),
        description=baseline.description,
        file=baseline.file,
        code=code,
    )
    folder = RunFolder(Path(out) if out else _default_folder(plan, baseline, resolved))
    earlier = folder.earlier()
    if earlier:
        require_same(earlier, plan, folder.path)
    test = _own_test(folder, prepared, split, limit)
    for_loading = _loading_overrides(baseline, preset, settings or {})

    with ExitStack() as cleanup:
        others = [open_evaluation_data(each, prepared, cleanup) for each in other_data]
        if isinstance(resolved, Settings):
            columns = resolved.model_class.Codec.columns_for(resolved.model)
            for each in (prepared, *(other.data for other in others)):
                require_readable(columns, each.language)
        hardware = cleanup.enter_context(running_on(chosen_device))
        setup = Setup(plan, prepared, folder, test, earlier, hardware, key_variable)
        _finish(setup, resolved, baseline.cost.get(preset), for_loading)
        if not hardware.leads:
            return Run(test.folder.path, None)
        trained_on = prepared.folder if baseline.trains else None
        run = Run(test.folder.path, _score(test, trained_on))
        for other in others:
            elsewhere = other.test_of(folder)
            run_elsewhere(folder, elsewhere, hardware, for_loading, is_trial=False)
            other.keep_with(elsewhere.folder)
            run.evaluations[other.data.name] = _score(elsewhere, trained_on)
    if baseline.trains and run.scores:
        _warn_of_length(run.scores.protocols["row"].length_ratio)
    return run


def check_settings(
    name: StrPath, preset: str | None, device: str | None, settings: Mapping[str, Any]
) -> None:
    """Refuse now the settings that `run_baseline` would refuse."""
    baseline = load_baseline(name)
    overrides, _ = _overrides(baseline, settings)
    _resolve(baseline, preset or default_preset(choose_device(device)), overrides)


def _overrides(
    baseline: Baseline, settings: Mapping[str, Any]
) -> tuple[dict[str, Any], str | None]:
    overrides, key_variable = take_key_variable(baseline.model, settings)
    if overrides.get("clip") == math.inf:
        overrides["clip"] = 0  # which says the same, and JSON has no infinity
    return overrides, key_variable


def _choose_split(split: str | None, limit: int | None, has_eval_data: bool) -> str:
    split = split or ("test" if limit is None else "dev")
    if split not in ("dev", "test"):
        raise unknown_name("split", split, ("dev", "test"))
    if limit is not None and limit < 1:
        raise QGBenchError("--limit takes a number of rows from 1 up.")
    if split == "test" and limit is not None:
        raise QGBenchError("--limit takes a part of dev, and never of test. Leave out --split.")
    if split == "dev" and has_eval_data:
        raise QGBenchError("A trial on dev reads no test rows. Leave out --eval-data until later.")
    return split


def _default_folder(plan: Plan, baseline: Baseline, settings: Settings | Untrained) -> Path:
    """Name a folder after the overrides too, unless the plain name already holds this run."""
    plain = RunFolder(usual_folder(plan))
    if plain.record.exists() and is_same(RUN.read(plain.record, RunRecord), plan):
        return plain.path
    usual = settings.usual_switches if isinstance(settings, Settings) else {}
    usual |= baseline.preset(plan.preset)
    return usual_folder(plan, label_of(changes_to(usual, plan.overrides)))


def _own_test(folder: RunFolder, data: Prepared, split: str, limit: int | None) -> Test:
    if split == "test":
        return Test(folder, data, split)
    if limit is None or limit >= data.splits[split].rows:
        return Test(RunFolder(folder.trials / split), data, split)
    return Test(RunFolder(folder.trials / f"{split}-{limit}"), data, split, limit)


def _loading_overrides(
    baseline: Baseline, preset: str, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Give what loading the finished run again needs from the user. None changes a result."""
    kept = {key: value for key, value in settings.items() if key in (*FREE_SETTINGS, KEY_VARIABLE)}
    kept |= with_files({**baseline.preset(preset), **settings})
    return kept | {MODEL_FILE: baseline.model} if is_in_a_file(baseline.model) else kept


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


def _finish(
    setup: Setup, settings: Settings | Untrained, cost: str | None, for_loading: Mapping[str, Any]
) -> None:
    """Do whatever is left of the run or its trial, up to the predictions."""
    folder = setup.folder
    result = setup.test.folder
    if result.record.exists() and RUN.read(result.record, RunRecord).finished:
        if not result.predictions.exists():
            raise QGBenchError(
                f"{result.path} holds this run, finished, but {result.predictions.name} is gone. "
                "Put it back, or train again with another --out."
            )
        log.info("%s already holds this run, finished.", result.path)
        return
    if setup.earlier and setup.earlier.finished:
        if setup.hardware.leads:
            run_elsewhere(folder, setup.test, setup.hardware, for_loading, is_trial=True)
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


def _score(test: Test, trained_on: Path | None) -> Scores:
    """Score a finished run, store the scores, and clear away what only a resumption needs."""
    folder = test.folder
    has_meteor = bool(find_spec("pycocoevalcap"))
    if not has_meteor:
        log.warning("METEOR's tables aren't installed here. Run `qgbench score` elsewhere for it.")
    scores = score(
        folder.path,
        data=test.data.folder,
        training_data=trained_on,
        metrics=None if has_meteor else ["bleu", "rouge-l"],
    )
    stored = folder.scores.read_bytes() if folder.scores.exists() else None
    # Figures from a host that has METEOR aren't given up for fewer.
    if stored is None or (has_meteor and stored != as_json(scores.to_dict()).encode()):
        with folder.claimed():
            folder.resume.unlink(missing_ok=True)
            folder.journal.unlink(missing_ok=True)
            write_json(folder.scores, scores.to_dict())
    return scores
