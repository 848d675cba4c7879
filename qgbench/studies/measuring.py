"""Each metric's score for each rated question."""

from typing import NamedTuple

import numpy as np

from qgbench.metrics.metric import Array, Metric
from qgbench.metrics.registry import in_order
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold, digest
from qgbench.scoring.scorer import Scorer
from qgbench.studies.ratings import Rated
from qgbench.text.language import Language

_ROLE_OF_NEED = {"references": "reference", "paragraph": "context", "passage": "context"}


class Measured(NamedTuple):
    scores: dict[str, Array]  # NaN where a row lacks what its metric needs
    signature: str
    warnings: list[str]


def measure(rated: Rated, scorer: Scorer, language: Language) -> Measured:
    texts = {role: column for role, column in rated.texts.items() if any(map(str.strip, column))}
    warnings = []
    for name in _writers_of_references(rated):  # QGEval rates the gold questions too
        pairs = zip(texts["reference"], texts["system"], strict=True)
        texts["reference"] = ["" if system == name else text for text, system in pairs]
        warnings.append(f"The system {name!r} wrote the references, so it has none.")
    if "reference" not in texts and scorer.needs_references:
        warnings.append(
            "There are no references. Of the metrics that need none, try qa-consistency."
        )
    gold = _gold(rated, texts, language)
    warnings += scorer.left_out(gold)
    metrics = scorer.metrics(gold, "Name that column with --column ROLE=NAME.")
    if not metrics:
        return Measured({}, f"fingerprint:{gold.fingerprint}", warnings)

    evaluation = Evaluation(gold, rated.questions, metrics, ["row"])
    scores: dict[str, Array] = {}
    for metric, counts in zip(metrics, evaluation.counts["row"], strict=True):
        has_needs = _has_needs(metric, texts, len(rated.questions))
        for key, values in metric.formula(counts).items():
            scores[key] = np.where(has_needs, values, np.nan)
    ordered = {key: scores[key] for key in in_order(scores)}
    return Measured(ordered, str(evaluation.signature()), warnings)


def _gold(rated: Rated, texts: dict[str, list[str]], language: Language) -> Gold:
    size = len(rated.questions)
    # A row with no reference gets a stand-in, whose scores are then left out.
    references: list[tuple[str, ...]] = [(t.strip() or "?",) for t in texts.get("reference", ())]
    return Gold(
        data=None,
        split=None,
        fingerprint=digest(text for column in rated.texts.values() for text in column),
        ids=[str(row) for row in range(size)],
        questions=references or [()] * size,
        passages=texts.get("context"),
        answers=texts.get("answer"),
        language=language,
    )


def _has_needs(metric: Metric, texts: dict[str, list[str]], size: int) -> list[bool]:
    columns = [texts[_ROLE_OF_NEED.get(need, need)] for need in metric.needs]
    return [all(column[row].strip() for column in columns) for row in range(size)]


def _writers_of_references(rated: Rated) -> list[str]:
    """Name the systems whose every question is its reference, unless that is all of them."""
    if not {"reference", "system"} <= rated.texts.keys():
        return []
    references = rated.texts["reference"]
    systems = rated.texts["system"]
    if not (any(map(str.strip, references)) and any(systems)):
        return []
    rows = zip(rated.questions, references, systems, strict=True)
    differing = {system for asked, gold, system in rows if asked.split() != gold.split()}
    return sorted(set(systems) - differing) if differing else []
