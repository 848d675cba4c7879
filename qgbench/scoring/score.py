"""Scoring one system."""

from collections.abc import Iterable, Sequence
from operator import eq
from pathlib import Path

from qgbench.config import listed
from qgbench.errors import QGBenchError, some
from qgbench.files import StrPath
from qgbench.scoring.answerability import READER
from qgbench.scoring.breakdowns import breakdown
from qgbench.scoring.evaluation import ANSWERABILITY, Evaluation, choose_metrics
from qgbench.scoring.gold import DataSet, Gold
from qgbench.scoring.matching import align, find_gold
from qgbench.scoring.per_row import check_rows_file, write_rows
from qgbench.scoring.predictions import Predictions, PredictionsLike, read_predictions
from qgbench.scoring.protocols import choose_protocols
from qgbench.scoring.references import Lines, ReferencesLike, given_gold
from qgbench.scoring.result import Scores

Names = str | Iterable[str] | None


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
    metrics, kinds = listed(metrics), listed(by)
    chosen, reader = choose_metrics(metrics), choose_reader(metrics, reader)
    if per_row:
        check_rows_file(Path(per_row))
    given = read_predictions(predictions, field)
    gold = choose_gold(
        given, references, sources, answers, tokenize, data, split, source, "entity-type" in kinds
    )
    evaluation = evaluate(given, gold, subset, chosen, listed(protocols), reader)
    result = evaluation.result(intervals, {kind: breakdown(evaluation, kind) for kind in kinds})
    if per_row:
        write_rows(evaluation, Path(per_row))
    return result


def choose_reader(metrics: Sequence[str], reader: StrPath | None) -> str | None:
    """Naming a reader asks for answerability too."""
    return str(reader) if reader else READER if ANSWERABILITY in metrics else None


def choose_gold(
    predictions: Predictions,
    references: ReferencesLike | None,
    sources: Lines | None,
    answers: Lines | None,
    tokenize: bool | None,
    data: StrPath | None,
    split: str | None,
    source: StrPath | Iterable[StrPath],
    labels: bool = False,
) -> Gold:
    if references is not None:
        if data or split or source:
            raise QGBenchError(
                "--references replaces --data, --split and --source, so give one or the other. "
                "The file of source sentences is --sources."
            )
        return given_gold(references, sources, answers, tokenize)
    if sources is not None or answers is not None or tokenize is False:
        raise QGBenchError(
            "--sources, --answers and untokenised scoring go with --references. "
            "A data set's own files are given with --source."
        )
    data_set = DataSet(data or predictions.data or "squad", listed(source))
    return find_gold(data_set, predictions, split or (predictions.data and "test"), labels)


def evaluate(
    predictions: Predictions,
    gold: Gold,
    subset: bool,
    metrics: Sequence[str],
    protocols: Sequence[str],
    reader: str | None = None,
) -> Evaluation:
    rows, texts = align(predictions, gold, subset)
    asked = (gold.questions[row][0] for row in rows)
    if predictions.passed_over and all(map(eq, texts, asked)):
        raise QGBenchError(
            f"{predictions.origin}: its field 'question' holds the gold questions. Name the "
            f"predictions' with --field NAME: {some(predictions.passed_over, 10)} or question."
        )
    had_ids = predictions.ids is not None
    protocols = choose_protocols(protocols, gold)
    return Evaluation(gold.select(rows), texts, metrics, protocols, had_ids, reader)
