"""Scoring one system."""

from collections.abc import Iterable
from pathlib import Path

from qgbench.base.validation import listed
from qgbench.io.files import StrPath
from qgbench.scoring.breakdowns import breakdown
from qgbench.scoring.per_row import check_rows_file, write_rows
from qgbench.scoring.predictions import PredictionsLike, read_predictions
from qgbench.scoring.references import Lines, ReferencesLike
from qgbench.scoring.request import GoldRequest, Names, Scorer
from qgbench.scoring.result import Scores


def score(
    predictions: PredictionsLike,
    references: ReferencesLike | None = None,
    *,
    sources: Lines | None = None,
    answers: Lines | None = None,
    tokenize: bool | None = None,
    data: StrPath | None = None,
    split: str | None = None,
    source: StrPath | Iterable[StrPath] = (),
    subset: bool = False,
    field: str | None = None,
    protocols: Names = None,
    metrics: Names = None,
    intervals: bool = False,
    by: Names = None,
    per_row: StrPath | None = None,
    reader: StrPath | None = None,
) -> Scores:
    """Score predictions against a data set (by default `squad`), or against `references`.

    `predictions` is a file, a list of questions in row order, or a mapping from id to question.
    `references` has a question or a list of questions per row, or is a file or a list of `Path`s.
    The other arguments are the options of `qgbench score`. Nothing is printed.
    """
    scorer, kinds = Scorer(metrics, protocols, reader), listed(by)
    if per_row:
        check_rows_file(Path(per_row))
    given = read_predictions(predictions, field)
    request = GoldRequest(references, sources, answers, tokenize, data, split, source)
    evaluation = scorer.evaluate(given, request.find(given, "entity-type" in kinds), subset)
    result = evaluation.result(intervals, {kind: breakdown(evaluation, kind) for kind in kinds})
    if per_row:
        write_rows(evaluation, Path(per_row))
    return result
