"""How far each metric agrees with people's ratings."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError, counted
from qgbench.base.progress import progress_bar
from qgbench.io.table import TableLike
from qgbench.metrics.metric import Array
from qgbench.scoring.scorer import Metrics, Names, Scorer
from qgbench.studies.agreement import SYSTEMS, Figures, over_questions, over_systems
from qgbench.studies.coefficients import Indices
from qgbench.studies.measuring import measure
from qgbench.studies.ratings import Rated, read_ratings
from qgbench.text.identify import identify_language
from qgbench.text.language import language_of

Agreement = dict[str, dict[str, Figures]]  # by score, then by rating


@dataclass(frozen=True)
class Correlations:
    """Each score's agreement with each rating. A coefficient is None where a side is constant."""

    questions: int
    passages: int
    systems: int
    signature: str
    correlations: Agreement  # over all questions
    system_correlations: Agreement  # over the systems' means
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Give the figures as `qgbench correlate --json` prints them."""
        return asdict(self)


@checked
def correlate(
    ratings: TableLike,
    *,
    metrics: Metrics = None,
    rating: Names = None,
    score_columns: Names = None,
    columns: Mapping[str, str] | None = None,
    language: str | None = None,
    **metric_options: Any,
) -> Correlations:
    """Correlate each metric's score for a question with each of its ratings.

    `ratings` is a file or a table with a row for each rated question. The other arguments are the
    options of `qgbench correlate`.
    """
    scorer = Scorer(metrics, metric_options, per_row=True)
    rated = read_ratings(ratings, columns or {}, listed(rating), listed(score_columns))
    size = len(rated.questions)
    if size < 3:
        raise QGBenchError(f"{rated.origin} has {counted(size, 'question')}. Give at least 3.")
    tongue = language_of(language) if language else identify_language(rated.questions, "questions")
    scores, signature, warnings = measure(rated, scorer, tongue)
    for name, values in rated.scores.items():
        scores[f"{name} (given)" if name in scores else name] = values
    if not scores:
        raise QGBenchError(
            f"{rated.origin} has nothing to score its questions by. Name its references or its "
            "answers with --column ROLE=NAME, or a column of scores with --score-column."
        )

    passages = _passages(rated)
    members = _members(rated, warnings)
    by_question, by_system = _agreements(scores, rated.ratings, passages, members)
    return Correlations(
        questions=size,
        passages=int(passages.max()) + 1,
        systems=members.shape[1],
        signature=signature,
        correlations=by_question,
        system_correlations=by_system,
        warnings=[*warnings, *_faults(rated, scores, passages)],
    )


def _agreements(
    scores: Mapping[str, Array], ratings: Mapping[str, Array], passages: Indices, members: Array
) -> tuple[Agreement, Agreement]:
    """Correlate each score with each rating, over the questions that have both."""
    by_question: Agreement = {}
    by_system: Agreement = {}
    with progress_bar("Correlating", len(scores) * len(ratings), "pair") as bar:
        for key, score in scores.items():
            for name, rating in ratings.items():
                known = ~np.isnan(score + rating)
                rows = score[known], rating[known], passages[known]
                by_question.setdefault(key, {})[name] = over_questions(*rows)
                if members.size:
                    by_system.setdefault(key, {})[name] = over_systems(*rows, members[known])
                bar.update()
    return by_question, by_system


def _passages(rated: Rated) -> Indices:
    """Number each question's passage. Without passages, a reference or the row stands in."""
    texts = (
        rated.texts.get("context") or rated.texts.get("reference") or [""] * len(rated.questions)
    )
    numbers: dict[str | int, int] = {}
    return np.array(
        [numbers.setdefault(text or row, len(numbers)) for row, text in enumerate(texts)]
    )


def _members(rated: Rated, warnings: list[str]) -> Array:
    """Say who wrote each question, as [questions, systems]. Quiz Design joins names with |."""
    writers = [set(text.split("|")) - {""} for text in rated.texts.get("system", ())]
    names = sorted(set().union(*writers))
    if len(names) in SYSTEMS:
        return np.array([[name in wrote for name in names] for wrote in writers], float)
    if names:
        warnings.append(
            f"Correlating systems takes 3 to {SYSTEMS[-1]} of them, not {len(names):,}."
        )
    return np.zeros((len(rated.questions), 0))


def _faults(rated: Rated, scores: Mapping[str, Array], passages: Indices) -> Iterator[str]:
    names_by_gaps: dict[int, list[str]] = {}
    for name, values in [*rated.ratings.items(), *scores.items()]:
        known = values[~np.isnan(values)]
        if len(np.unique(known)) < 2:
            yield f"{name} is constant or empty, so it correlates with nothing."
        if len(known) < len(values):
            names_by_gaps.setdefault(len(values) - len(known), []).append(name)
    for gaps, names in names_by_gaps.items():
        yield f"Left out for a gap: {counted(gaps, 'question')} of {', '.join(names)}."
    distinct = int(passages.max()) + 1
    if distinct < 10:
        yield f"With {counted(distinct, 'passage')}, the intervals say little."
