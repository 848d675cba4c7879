"""Scoring one system."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from qgbench.base.arguments import checked, listed
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame
from qgbench.scoring.breakdowns import analysed
from qgbench.scoring.given import Given
from qgbench.scoring.groups import members
from qgbench.scoring.per_row import check_rows_file, write_rows
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.request import GoldRequest
from qgbench.scoring.result import Scores
from qgbench.scoring.scorer import Metrics, Names, Scorer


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
    metrics: Metrics = None,
    intervals: bool = False,
    by: Names = None,
    per_row: StrPath | None = None,
    reader: StrPath | None = None,
    reference_field: str | None = None,
    columns: Mapping[str, str] | None = None,
    strip_residue: bool = False,
    worst: int = 0,
    bertscore_model: StrPath | None = None,
    bertscore_layer: int | None = None,
    language: str | None = None,
) -> Scores:
    """Score predictions against a data set (by default `squad`), or against `references`.

    `predictions` is a file, a table, a list in row order, or a mapping from id to question.
    So is `references`, with a question or a list of questions per row; or it is a list of `Path`s.
    Predictions that are a list of `Path`s are the seeds of one system. A metric is a name, or a
    function of your own. The other arguments are the options of `qgbench score`.
    Nothing is printed.
    """
    bertscore, kinds = (bertscore_model, bertscore_layer), listed(by)
    scorer = Scorer(metrics, protocols, reader, strip_residue, bertscore, bool(per_row))
    if per_row:
        check_rows_file(Path(per_row))
    seeds = {name: read_predictions(each, field) for name, each in members(predictions).items()}
    gold = GoldRequest(
        references,
        sources,
        answers,
        tokenize,
        reference_field,
        data,
        split,
        source,
        columns,
        language,
    ).find(next(iter(seeds.values())), "entity-type" in kinds, scorer.bare)
    system = scorer.system(seeds, gold, subset)
    result = analysed(system, intervals, kinds, worst, scorer.main_key)
    if per_row:
        write_rows([("", system)], Path(per_row))
    return result
