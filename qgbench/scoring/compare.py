"""Several systems on the same rows, each tested against the first."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError
from qgbench.io.table import TableLike
from qgbench.metrics.rouge import f_measure
from qgbench.scoring import bundled
from qgbench.scoring.by_reference import needs_download, without_copies
from qgbench.scoring.comparison import ComparedSystem, Comparison, Difference
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.job import (
    MeasuredSystem,
    are_sets,
    find_gold,
    join_systems,
    measure,
    read_systems,
)
from qgbench.scoring.per_row import check_rows_file, write_rows
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.request import Request, read_options
from qgbench.scoring.result import Scores
from qgbench.scoring.scorer import Names, Scorer
from qgbench.scoring.seeds import short_names
from qgbench.scoring.sets.compare import compare_sets
from qgbench.scoring.sets.rule import wants_sets
from qgbench.scoring.stored import narrowed, stored_seed
from qgbench.store.entry import read_entry


@checked
def compare(
    systems: Collection[TableLike] | Mapping[str, TableLike],
    references: TableLike | None = None,
    *,
    examples: int = 5,
    entries: Names = None,
    published: bool = False,
    **options: Any,
) -> Comparison:
    """Score two or more systems, with paired tests against the first.

    `systems` is a list of predictions, or a mapping from name to predictions. `examples` is how
    many of the most different rows to keep for each. `entries` names systems of the bundled
    leaderboard, and `published` adds its quoted figures. The other options are those of `score`.
    """
    entries = listed(entries)
    fewest = 1 if entries or published else 2
    if isinstance(systems, str | os.PathLike) or len(systems) < fewest:
        raise QGBenchError("Comparing takes at least two systems. Use `score` for one.")
    request, scorer = read_options({"references": references, **options})
    if request.training_data or request.initial_weights:
        raise QGBenchError("training_data and initial_weights describe one system. Use `score`.")
    if request.per_row:
        check_rows_file(Path(request.per_row))
    given = list(systems.values() if isinstance(systems, Mapping) else systems)
    names = list(systems) if isinstance(systems, Mapping) else system_names(given)

    if entries:
        request.source = without_copies(listed(request.source), bundled.entry_folders())
    files = read_systems(given, request, vouched=True, sets=wants_sets(request, scorer))
    if are_sets(files):
        return compare_sets(names, files, request, scorer, entries, published)
    gold = find_gold(files, request, scorer.needs_references)
    chosen = bundled.entries_for(gold, entries)
    remote = {
        name: folders[0] for name, folders in chosen.items() if _is_remote(folders, request, scorer)
    }
    for name, folders in chosen.items():
        if name not in remote:
            names.append(f"{name} (bundled)" if name in names else name)
            files.append({folder.name: read_predictions(folder) for folder in folders})
    joined = join_systems(files, gold, request)
    if entries or published:
        bundled.require_standard(joined[0].gold, "--entry" if entries else "--published")
    measured = [measure(system, request, scorer, resample=True) for system in joined]

    base = measured[0]
    quoted, notes = bundled.published_for(gold, base.first.protocols) if published else ([], ())
    base_scores = replace(base.scores, notes=(*base.scores.notes, *notes))
    compared = [ComparedSystem(names[0], base_scores, {}, [], rows=base.first)]
    for name, system in zip(names[1:], measured[1:], strict=True):
        compared.append(_against(base, name, system.scores, system.first, examples))
    for name, folder in remote.items():
        compared.append(_against(base, name, _stored_scores(folder, base.scores), None, examples))
    if request.per_row:
        rows = [(name, system.seeds) for name, system in zip(names, measured, strict=True)]
        write_rows(rows, Path(request.per_row))
    return Comparison(compared, quoted)


def system_names(systems: Sequence[TableLike]) -> list[str]:
    """Name systems after their files. Files with commas between them go by the first."""
    paths = []
    for number, system in enumerate(systems, 1):
        path = str(system) if isinstance(system, str | os.PathLike) else f"system {number}"
        if "," in path and not os.path.lexists(path):
            path = path.partition(",")[0] + ",…"
        paths.append(path)
    return short_names(paths)


def _is_remote(folders: Sequence[Path], request: Request, scorer: Scorer) -> bool:
    """Whether an entry's predictions would have to be fetched, though its figures will do."""
    asks_for_rows = request.by or request.worst or request.per_row or not request.strip_residue
    if asks_for_rows or not scorer.is_within_defaults:
        return False
    return needs_download(read_entry(folders[0]))


def _stored_scores(folder: Path, like: Scores) -> Scores:
    seed = narrowed(stored_seed(read_entry(folder), folder), like.first)
    if not seed:
        raise QGBenchError(
            f"The stored figures of {folder.name} are for other rows or an earlier scorer. Pass a "
            "copy of its predictions with --source."
        )
    return Scores.of({folder.name: seed})


def _against(
    base: MeasuredSystem, name: str, scores: Scores, rows: Evaluation | None, limit: int
) -> ComparedSystem:
    return ComparedSystem(
        name=name,
        scores=scores,
        p_values=_p_values(scores, base.scores),
        differences=_differences(base.first, rows, limit) if rows else [],
        test_covers="methods" if base.scores.seeds and scores.seeds else "files",
        rows=rows,
    )


def _p_values(scores: Scores, base: Scores) -> dict[str, dict[str, float]]:
    return {
        protocol: {key: scores.p_value(base, protocol, key) for key in scores.outputs}
        for protocol in scores.protocols
    }


def _differences(first: Evaluation, other: Evaluation, limit: int) -> list[Difference]:
    """List the rows on which two systems' ROUGE-L differs most."""
    gold = first.gold
    if limit <= 0 or not gold.has_references:
        return []
    passages = gold.column("passage")
    gains = _rouge_by_row(other) - _rouge_by_row(first)
    return [
        Difference(
            id=gold.ids[row],
            reference=gold.questions[row][0],
            first=first.predictions[row],
            prediction=other.predictions[row],
            rouge_l=float(gains[row]),
            passage=passages[row] if passages else None,
            answer=gold.answers[row] if gold.answers else None,
        )
        for row in np.argsort(-np.abs(gains), kind="stable")[:limit]
        if gains[row]
    ]


def _rouge_by_row(evaluation: Evaluation) -> Any:
    texts = map(evaluation.gold.scored_form, evaluation.predictions)
    return 100 * np.array(list(map(f_measure, texts, evaluation.gold.references)))
