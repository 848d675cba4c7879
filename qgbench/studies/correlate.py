"""How far each metric agrees with people's ratings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError, counted
from qgbench.io.files import StrPath
from qgbench.metrics.metric import Array
from qgbench.metrics.registry import in_order
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.given import Given
from qgbench.scoring.gold import Gold, digest
from qgbench.scoring.scorer import Metrics, Names, Scorer
from qgbench.scoring.significance import RESAMPLES, SEED, interval
from qgbench.studies.coefficients import NAMES, of_questions, of_systems
from qgbench.studies.ratings import Rated, read_ratings
from qgbench.text.language import Language, language_of, script_warning

SYSTEMS = range(3, 101)  # how many there must be, to correlate their means
_WEIGHTS_AT_ONCE = 1 << 17  # so that they stay in the processor's cache
_ROLES = {"references": "reference", "paragraph": "context", "passage": "context"}

# By score and rating: pearson, spearman, kendall, their intervals, and n.
Agreement = dict[str, dict[str, dict[str, Any]]]


@dataclass(frozen=True)
class Correlations:
    """A coefficient is None where a side is constant."""

    questions: int
    passages: int
    systems: int
    signature: str
    correlations: Agreement  # over all questions
    system_correlations: Agreement  # over the systems' means
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """As `qgbench correlate --json` prints it."""
        return asdict(self)


@checked
def correlate(
    ratings: Given,
    *,
    metrics: Metrics = None,
    rating: Names = None,
    score_columns: Names = None,
    columns: Mapping[str, str] | None = None,
    reader: StrPath | None = None,
    bertscore_model: StrPath | None = None,
    bertscore_layer: int | None = None,
    language: str | None = None,
) -> Correlations:
    """Correlate each metric's score for a question with each of its ratings.

    `ratings` is a file or a table with a row for each rated question. The other arguments are the
    options of `qgbench correlate`.
    """
    scorer = Scorer(metrics, None, reader, False, (bertscore_model, bertscore_layer), per_row=True)
    rated = read_ratings(ratings, columns or {}, listed(rating), listed(score_columns))
    size, warnings = len(rated.texts["question"]), list[str]()
    if size < 3:
        raise QGBenchError(f"{rated.origin} has {counted(size, 'question')}. Give at least 3.")
    scores, signature = _scores(rated, scorer, language_of(language), warnings)
    scores |= {name + " (given)" * (name in scores): each for name, each in rated.scores.items()}
    if not scores:
        raise QGBenchError(
            f"{rated.origin} has nothing to score its questions by. Name its references or its "
            "answers with --column ROLE=NAME, or a column of scores with --score-column."
        )
    passages, members = _passages(rated), _members(rated.texts.get("system", ()), size, warnings)
    warnings += _faults(rated, scores)
    if (distinct := int(passages.max()) + 1) < 10:
        warnings.append(f"With {counted(distinct, 'passage')}, the intervals say little.")
    by_question: Agreement = {key: {} for key in scores}
    by_system: Agreement = {key: {} for key in scores if members.size}
    for (key, x), (name, y) in product(scores.items(), rated.ratings.items()):
        by_question[key][name], of_means = _agreement(x, y, passages, members)
        if members.size:
            by_system[key][name] = of_means
    sizes = size, distinct, members.shape[1]
    return Correlations(*sizes, signature, by_question, by_system, warnings)


def _scores(
    rated: Rated, scorer: Scorer, language: Language, warnings: list[str]
) -> tuple[dict[str, Array], str]:
    """NaN where a row lacks what its metric needs."""
    asked = rated.texts["question"]
    texts = {role: each for role, each in rated.texts.items() if any(map(str.strip, each))}
    if "reference" in texts and "system" in texts:  # QGEval rates the gold questions too
        gold_systems = _own_references(asked, texts["reference"], texts["system"])
        pairs = zip(texts["reference"], texts["system"], strict=True)
        texts["reference"] = ["" if system in gold_systems else text for text, system in pairs]
        warnings += (
            f"The system {name!r} wrote the references, so it has none." for name in gold_systems
        )
    if "reference" not in texts and not scorer.bare:
        warnings.append(
            "There are no references. Of the metrics that need none, try qa-consistency."
        )
    gold = Gold(
        data=None,
        split=None,
        fingerprint=digest(text for each in rated.texts.values() for text in each),
        ids=list(map(str, range(len(asked)))),
        questions=[(t.strip() or "?",) for t in texts.get("reference", ())] or [()] * len(asked),
        passages=texts.get("context"),
        answers=texts.get("answer"),
        language=language,
    )
    warnings += [
        *scorer.left_out(gold),
        *filter(None, [script_warning(language, "questions", asked)]),
    ]
    if not (metrics := scorer.metrics(gold, "Name that column with --column ROLE=NAME.")):
        return {}, f"fingerprint:{gold.fingerprint}"
    evaluation, scores = Evaluation(gold, asked, metrics, ["row"]), dict[str, Array]()
    for metric, counts in zip(metrics, evaluation.counts["row"], strict=True):
        needed = (texts[_ROLES.get(need, need)] for need in metric.needs)
        known = [all(map(str.strip, row)) for row in zip([*"x" * len(asked)], *needed, strict=True)]
        scores |= {
            key: np.where(known, each, np.nan) for key, each in metric.formula(counts).items()
        }
    return {key: scores[key] for key in in_order(scores)}, evaluation.signature("row")


def _own_references(
    asked: Sequence[str], references: Sequence[str], systems: Sequence[str]
) -> list[str]:
    differs = {
        s for a, b, s in zip(asked, references, systems, strict=True) if a.split() != b.split()
    }
    return sorted({*systems} - differs) if differs else []


def _passages(rated: Rated) -> Any:
    """Each question's passage by number. Without passages, a reference or the row stands in."""
    asked, numbers = rated.texts["question"], dict[Any, int]()
    keys = rated.texts.get("context") or rated.texts.get("reference") or [""] * len(asked)
    return np.array([numbers.setdefault(key or at, len(numbers)) for at, key in enumerate(keys)])


def _members(systems: Sequence[str], size: int, warnings: list[str]) -> Array:
    """[questions, systems]. Quiz Design joins with | the systems that wrote the same question."""
    writers = [set(filter(None, text.split("|"))) for text in systems]
    if len(names := sorted(set().union(*writers))) in SYSTEMS:
        return np.array([[name in each for name in names] for each in writers], float)
    if names:
        warnings.append(
            f"Correlating systems takes 3 to {SYSTEMS[-1]} of them, not {len(names):,}."
        )
    return np.zeros((size, 0))


def _faults(rated: Rated, scores: Mapping[str, Array]) -> Iterator[str]:
    gaps: dict[int, list[str]] = {}
    for name, values in [*rated.ratings.items(), *scores.items()]:
        gaps.setdefault(int(np.isnan(values).sum()), []).append(name)
        if len(np.unique(values[~np.isnan(values)])) < 2:
            yield f"{name} is constant or empty, so it correlates with nothing."
    for count, names in gaps.items():
        if count:
            yield f"Left out for a gap: {counted(count, 'question')} of {', '.join(names)}."


def _agreement(x: Array, y: Array, passages: Any, members: Array) -> tuple[dict[str, Any], ...]:
    known = ~np.isnan(x + y)
    x, y, members = x[known], y[known], members[known]
    members, questions, systems = members[:, members.any(0)], [], []
    for weights in _weights(passages[known]) if len(x) > 2 else ():
        questions.append(of_questions(x, y, weights))
        if members.shape[1] in SYSTEMS:
            with np.errstate(all="ignore"):  # a resample may miss a system
                means = [weights * v @ members / (weights @ members) for v in (x, y)]
            systems.append(of_systems(*means))
    return _summary(questions, len(x)), _summary(systems, members.shape[1])


def _weights(passages: Any) -> Iterator[Array]:
    """First the data as it is, then its resamples. A passage's questions are drawn together."""
    yield np.ones((1, len(passages)))
    passages, random = np.unique(passages, return_inverse=True)[1], np.random.RandomState(SEED)
    size, step = passages.max() + 1, max(1, _WEIGHTS_AT_ONCE // len(passages))
    for first in range(0, RESAMPLES, step):
        draws = random.randint(size, size=(min(step, RESAMPLES - first), size), dtype=np.int64)
        yield np.array([np.bincount(draw, minlength=size) for draw in draws], float)[:, passages]


def _summary(parts: Sequence[Array], size: int) -> dict[str, Any]:
    found = dict(zip(NAMES, np.hstack(parts or [np.full((3, 1), np.nan)]), strict=True))
    real = {name: each[~np.isnan(each)] for name, each in found.items() if not np.isnan(each[0])}
    figures = {name: float(real[name][0]) if name in real else None for name in NAMES}
    bounds = {name: interval(each[1:]) for name, each in real.items() if len(each) > 1}
    return figures | {"intervals": bounds, "n": size}
