"""Adding entries to a leaderboard, and scoring them again."""

import json
import math
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from qgbench.errors import QGBenchError, some
from qgbench.reports.entries import (
    PREDICTIONS,
    Entry,
    Figures,
    entry_folders,
    read_entry,
    write_entry,
)
from qgbench.reports.overlap import find_overlap, find_training, training_paragraphs
from qgbench.scoring.evaluation import DEFAULT_METRICS, Evaluation
from qgbench.scoring.gold import DataSet, Gold
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.score import evaluate
from qgbench.training.baselines import load_baseline
from qgbench.training.folder import RunFolder
from qgbench.version import __version__

_OPTIONAL = "training_data overlap initial_weights budget training_time command run".split()


def add_entry(
    board: Path,
    given: Path,
    *,
    data: str | None = None,
    source: Sequence[str] = (),
    field: str | None = None,
    **stated: str | None,
) -> tuple[Path, list[str]]:
    """Score a run's folder or a prediction file, and store it. Returns its folder and warnings.

    `stated` holds text fields of the entry. They replace what a run's record says.
    """
    facts: dict[str, Any] = _run_facts(RunFolder(given)) if given.is_dir() else {}
    facts |= {key: value.strip() for key, value in stated.items() if value and value.strip()}
    if not facts.keys() >= {"name", "description"}:
        raise QGBenchError(f"{given} isn't a run's folder, so it needs --name and --description.")
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,79}", facts["name"], re.ASCII):
        raise QGBenchError("--name takes up to 80 letters, digits, . + - and _, as in my-t5.large.")
    run = facts.get("run")
    data_set = DataSet(data or (run["data"]["name"] if run else "squad"), source)
    gold = data_set.gold("test")
    if gold.difference:
        raise QGBenchError(f"An entry needs the standard test split. {gold.difference}")
    if run and (used := run["data"]["splits"]["test"]["fingerprint"]) != gold.fingerprint:
        raise QGBenchError(
            f"{given} was tested on the fingerprint {used}, and {gold.data} has "
            f"{gold.fingerprint}. Give the run's own prepared folder to --data."
        )
    evaluation = _evaluate(RunFolder(given).predictions if run else given, gold, field)
    scores = evaluation.result(True, {})
    facts = dict.fromkeys(_OPTIONAL) | facts | {"data": gold.data, "fingerprint": gold.fingerprint}
    named = facts["training_data"]
    seen = training_paragraphs(data_set if named == gold.data else find_training(named, source))
    facts["overlap"] = facts["overlap"] or find_overlap(gold, seen, facts["initial_weights"])
    if named and seen is None:
        scores.warnings.append(f"'{named}' isn't a data set here, so its overlap wasn't checked.")
    entry = Entry(**facts, qgbench=__version__, figures=Figures.of(scores))
    return write_entry(board, entry, gold.ids, evaluation.natural), scores.warnings


def check_entries(
    board: Path, data: Sequence[str] = (), source: Sequence[str] = ()
) -> Iterator[tuple[Path, str | None]]:
    """Each entry's folder, and what is wrong with it. `data` lists data that a name can't find."""
    known = {gold.data: gold for gold in (DataSet(item).gold("test") for item in data)}
    if not (folders := entry_folders(board)):
        raise QGBenchError(f"{board} has no entries. Name the leaderboard's folder with --board.")

    @cache
    def gold_of(name: str) -> Gold:
        return known.get(name) or DataSet(name, source).gold("test")

    @cache
    def paragraphs_of(name: str | None) -> set[str] | None:
        return training_paragraphs(find_training(name, source))

    for folder in folders:
        try:
            entry = read_entry(folder)
            _check(entry, folder, gold := gold_of(entry.data))
            if not entry.overlap:
                seen = paragraphs_of(entry.training_data)
                if overlap := find_overlap(gold, seen, entry.initial_weights):
                    raise QGBenchError(f"It isn't marked, though {overlap}. Add it anew.")
            yield folder, None
        except QGBenchError as error:
            yield folder, str(error)


def _check(entry: Entry, folder: Path, gold: Gold) -> None:
    if entry.fingerprint != gold.fingerprint:
        raise QGBenchError(
            f"Its test split has the fingerprint {entry.fingerprint}, and {gold.data} here has "
            f"{gold.fingerprint}. Check --source and --data, or restore the entry."
        )
    scores = _evaluate(folder / PREDICTIONS, gold).result(True, {})
    if changes := list(_changes(asdict(entry.figures), asdict(Figures.of(scores)), "")):
        raise QGBenchError(
            f"{some(changes)} ({len(changes)} in all). Restore the entry, or add it anew."
        )


def _evaluate(predictions: Path, gold: Gold, field: str | None = None) -> Evaluation:
    return evaluate(read_predictions(predictions, field), gold, False, DEFAULT_METRICS, ["all"])


def _changes(stored: Any, found: Any, key: str) -> Iterator[str]:
    if isinstance(stored, Mapping) and isinstance(found, Mapping):
        for name in {**found, **stored}:
            yield from _changes(stored.get(name), found.get(name), f"{key} {name}".strip())
    elif isinstance(stored, tuple | list) and isinstance(found, tuple | list):
        yield from _changes(dict(enumerate(stored)), dict(enumerate(found)), key)
    elif stored != found and not (
        type(stored) is type(found) is float and math.isclose(stored, found, abs_tol=1e-6)
    ):
        yield f"{key} is stored as {stored!s:.60}, but comes to {found!s:.60}"


def _run_facts(folder: RunFolder) -> dict[str, Any]:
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
    if hardware.get("kind") == "cuda":
        minutes = run["seconds"]["training"] / 60
        return f"{minutes:.0f} minutes on {hardware['processes']} × {hardware['device']}"
    minutes = hardware["processes"] * run["processor_seconds"]["training"] / 60
    return f"{minutes:.0f} core-minutes on {hardware['device']}"
