"""Scoring one system."""

from pathlib import Path
from typing import Any

from qgbench.base.arguments import checked
from qgbench.io.table import TableLike
from qgbench.scoring.job import are_sets, find_gold, join_systems, measure, read_systems
from qgbench.scoring.per_row import check_rows_file, write_rows
from qgbench.scoring.request import read_options
from qgbench.scoring.result import Scores
from qgbench.scoring.seeds import is_joined_by_commas
from qgbench.scoring.sets.measure import score_sets
from qgbench.scoring.sets.rule import wants_sets


@checked
def score(
    predictions: TableLike,
    references: TableLike | None = None,
    *,
    intervals: bool = False,
    **options: Any,
) -> Scores:
    """Score predictions against their gold questions, and print nothing.

    The gold is `references` or `data`; else a run's own data; else the references in the
    predictions' own table; else `squad`.

    `predictions` is a file, a table, a list in row order, or a mapping from id to question. A list
    of `Path`s is the seeds of one system. `references` takes the same forms, with a question or a
    list of questions for each row, or is a list of `Path`s.

    The options are those of `qgbench score`, as keywords: `data`, `split`, `source`, `columns`,
    `reference_field`, `sources`, `answers`, `field`, `subset`, `allow`, `training_data`,
    `initial_weights`, `language`, `tokenize`, `strip_residue`, `metrics`, `protocols`, `by`,
    `worst`, `per_row`, and any that a metric declares. A metric is a name, or your own function.

    Pairs whose answers the system chose are scored as sets, under the protocol `set`. For them,
    `text` lists the paragraphs that they were made from, and `sample` draws so many.
    """
    request, scorer = read_options({"references": references, **options})
    if request.per_row:
        check_rows_file(Path(request.per_row))
    vouched = is_joined_by_commas(predictions)
    files = read_systems([predictions], request, vouched, wants_sets(request, scorer))
    if are_sets(files):
        return score_sets(files, request, scorer, resample=bool(intervals))[0]
    gold = find_gold(files, request, scorer.needs_references)
    (joined,) = join_systems(files, gold, request)
    system = measure(joined, request, scorer, resample=bool(intervals))
    if request.per_row:
        write_rows([("", system.seeds)], Path(request.per_row))
    return system.scores
