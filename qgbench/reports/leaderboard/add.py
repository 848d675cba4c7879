"""Adding an entry to a leaderboard."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgbench.data.sources import sources_for
from qgbench.errors import QGBenchError
from qgbench.reports.figures import Figures
from qgbench.reports.leaderboard.entries import Entry, write_entry
from qgbench.reports.leaderboard.overlap import find_overlap, find_training, training_paragraphs
from qgbench.reports.leaderboard.runs import run_facts
from qgbench.scoring.evaluation import DEFAULT_METRICS, Evaluation
from qgbench.scoring.gold import DataSet, Gold
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.score import evaluate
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
    facts: dict[str, Any] = run_facts(RunFolder(given)) if given.is_dir() else {}
    facts |= {key: value.strip() for key, value in stated.items() if value and value.strip()}
    if not facts.keys() >= {"name", "description"}:
        raise QGBenchError(f"{given} isn't a run's folder, so it needs --name and --description.")
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,79}", facts["name"], re.ASCII):
        raise QGBenchError("--name takes up to 80 letters, digits, . + - and _, as in my-t5.large.")
    run = facts.get("run")
    data = data or (run["data"]["name"] if run else "squad")
    data_set = DataSet(data, sources_for(data, source))
    gold = data_set.gold("test")
    if gold.difference:
        raise QGBenchError(f"An entry needs the standard test split. {gold.difference}")
    evaluation = evaluate_entry(given, gold, field)
    scores = evaluation.result(True, {})
    facts = dict.fromkeys(_OPTIONAL) | facts | {"data": gold.data, "fingerprint": gold.fingerprint}
    named = facts["training_data"]
    seen = training_paragraphs(data_set if named == gold.data else find_training(named, source))
    facts["overlap"] = facts["overlap"] or find_overlap(gold, seen, facts["initial_weights"])
    if named and seen is None:
        scores.warnings.append(f"'{named}' isn't a data set here, so its overlap wasn't checked.")
    entry = Entry(**facts, qgbench=__version__, figures=Figures.of(scores))
    return write_entry(board, entry, gold.ids, evaluation.natural), scores.warnings


def evaluate_entry(predictions: Path, gold: Gold, field: str | None = None) -> Evaluation:
    return evaluate(read_predictions(predictions, field), gold, False, DEFAULT_METRICS, ["all"])
