"""Scoring one system."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from qgbench.base.arguments import checked, listed
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame
from qgbench.scoring.breakdowns import breakdown
from qgbench.scoring.given import Given
from qgbench.scoring.per_row import check_rows_file, write_rows
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.request import GoldRequest, Names, Scorer
from qgbench.scoring.result import Scores


@checked
def score(
    predictions: Given,
    references: Given | None = None,
    *,
    sources: Given | None = None,
    answers: Given | None = None,
    tokenize: bool | None = None,
    data: StrPath | Frame | None = None,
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
    reference_field: str | None = None,
    columns: Mapping[str, str] | None = None,
    strip_residue: bool = False,
) -> Scores:
    """Score predictions against a data set (by default `squad`), or against `references`.

    `predictions` is a file, a table, a list in row order, or a mapping from id to question.
    So is `references`, with a question or a list of questions per row; or it is a list of `Path`s.
    The other arguments are the options of `qgbench score`. Nothing is printed.
    """
    metrics = [*listed(metrics), *["sentence-bleu"] * bool(per_row)]
    scorer, kinds = Scorer(metrics, protocols, reader, strip_residue), listed(by)
    if per_row:
        check_rows_file(Path(per_row))
    given = read_predictions(predictions, field)
    request = GoldRequest(
        references, sources, answers, tokenize, reference_field, data, split, source, columns
    )
    evaluation = scorer.evaluate(given, request.find(given, "entity-type" in kinds), subset)
    result = evaluation.result(intervals, {kind: breakdown(evaluation, kind) for kind in kinds})
    if per_row:
        write_rows(evaluation, Path(per_row))
    return result
