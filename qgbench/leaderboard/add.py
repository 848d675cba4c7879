"""Adding an entry to a leaderboard."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, some
from qgbench.data.source_files import sources_for
from qgbench.io.files import changed
from qgbench.leaderboard.entries import Entry, Figures, Provenance, Resampled, write_entry
from qgbench.leaderboard.overlap import find_overlap, find_training, training_paragraphs
from qgbench.leaderboard.provenance import provenance_of
from qgbench.runs.folder import RunFolder
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.groups import members, require_one_system
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.result import Scores
from qgbench.scoring.scorer import Scorer
from qgbench.version import __version__


def add_system(board: Path, given: Sequence[Path], **options: Any) -> tuple[list[Path], list[str]]:
    """Several seeds become an entry each, named NAME.seedN, which the pages show as one."""
    paths = [Path(str(path)) for path in members(list(given)).values()]
    if len(paths) == 1:
        folder, warnings = add_entry(board, paths[0], **options)
        return [folder], warnings
    require_one_system([read_predictions(path, options.get("field")) for path in paths])
    seeds = [
        RunFolder(p).read_finished().seed if p.is_dir() and RunFolder(p).record.exists() else n
        for n, p in enumerate(paths, 1)
    ]
    if len(set(seeds)) < len(seeds):
        raise QGBenchError(f"Two of {some(paths)} have the same seed. Give each seed once.")
    name, added = options.pop("name", None), []
    for seed, path in zip(seeds, paths, strict=True):
        added.append(add_entry(board, path, name=name and f"{name}.seed{seed}", **options))
    return [folder for folder, _ in added], [*dict.fromkeys(w for _, said in added for w in said)]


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
    is_run = given.is_dir() and {path.name for path in given.iterdir()} != {"predictions.jsonl"}
    run = RunFolder(given).read_finished() if is_run else None
    said: dict[str, Any] = {
        key: text.strip() for key, text in stated.items() if text and text.strip()
    }
    if not (run or said.keys() >= {"name", "description"}):
        raise QGBenchError(f"{given} isn't a run's folder, so it needs --name and --description.")
    facts = replace(provenance_of(run), **said) if run else Provenance(**said)
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,79}", facts.name, re.ASCII):
        raise QGBenchError("--name takes up to 80 letters, digits, . + - and _, as in my-t5.large.")
    data = data or (run.data.name if run else "squad")
    gold = (data_set := DataSet(data, sources_for(data, source))).gold("test")
    if gold.difference:
        raise QGBenchError(f"An entry needs the standard test split. {gold.difference}")
    evaluation = Scorer(protocols="all").evaluate(read_predictions(given, field), gold)
    scores, named = evaluation.result(True), facts.training_data
    if evaluation.gold.subset:
        raise QGBenchError(
            f"{given} has no questions for answers that aren't spans, and an entry needs all. "
            "Prepare the data with --non-spans drop, and train on that."
        )
    if run and not run.checksums:
        _check_against_scores(RunFolder(given), scores)
    seen = training_paragraphs(
        data_set
        if (named or "").lower() == str(gold.data).lower()
        else find_training(named, source)
    )
    facts = replace(facts, overlap=facts.overlap or find_overlap(gold, seen, facts.initial_weights))
    if named and seen is None:
        scores.warnings.append(f"'{named}' isn't a data set here, so its overlap wasn't checked.")
    scored: dict[str, Any] = {
        "data": gold.data,
        "fingerprint": gold.fingerprint,
        "qgbench": __version__,
    }
    entry = Entry(**vars(facts), **scored, figures=Figures.of(scores))
    questions = dict(zip(gold.ids, evaluation.natural, strict=True))
    return write_entry(board, entry, questions, Resampled.of(evaluation)), scores.warnings


def _check_against_scores(folder: RunFolder, scores: Scores) -> None:
    """A run of 0.1.0 has no checksums, but its stored scores tell an edit too."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(folder.scores.read_bytes())["protocols"]["row"]["rouge_l"]
        if not math.isclose(stored, scores.protocols["row"].rouge_l or 0, abs_tol=1e-6):
            raise changed(folder.predictions)
