"""Scores for parts of a split, under the `row` protocol."""

from bisect import bisect_right
from collections import Counter

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.scoring.evaluation import Evaluation
from qgbench.text.normalize import normalize
from qgbench.text.question_words import type_names

BREAKDOWNS = ("question-type", "passage-length", "entity-type")
_LENGTH_EDGES = (20, 30, 40, 60)
_LENGTH_NAMES = ("0-19", "20-29", "30-39", "40-59", "60+")


def breakdown(evaluation: Evaluation, kind: str) -> dict[str, dict[str, float]]:
    labels, order = _labels(evaluation, kind)
    rows: dict[str, list[int]] = {label: [] for label in order}
    for row, label in enumerate(labels):
        rows.setdefault(label, []).append(row)
    return {k: {"rows": len(v), **evaluation.scores("row", v)} for k, v in rows.items() if v}


def _labels(evaluation: Evaluation, kind: str) -> tuple[list[str], list[str]]:
    gold = evaluation.gold
    if kind == "question-type":
        return evaluation.gathered("labels")["reference_type"], list(
            type_names(gold.keyword_queries)
        )
    if kind == "passage-length":
        if not gold.passages:
            raise QGBenchError("--by passage-length needs the passages. Give them with --sources.")
        lengths = (len(normalize(passage).split()) for passage in gold.passages)
        return [_LENGTH_NAMES[bisect_right(_LENGTH_EDGES, n)] for n in lengths], list(_LENGTH_NAMES)
    if kind != "entity-type":
        raise unknown_name("breakdown", kind, BREAKDOWNS)
    if not gold.answer_labels:
        raise QGBenchError(
            "--by entity-type needs entity tags. Run `qgbench prepare`, then score against the "
            "prepared data, without --source or --references."
        )
    return gold.answer_labels, [label for label, _ in Counter(gold.answer_labels).most_common()]
