"""Scores for parts of a split, and its worst rows, under the `row` protocol."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.scoring.gold import Gold
from qgbench.scoring.result import Scores, WorstRow
from qgbench.scoring.seeds import Seeds
from qgbench.text.question_words import type_names

BREAKDOWNS = ("question-type", "passage-length", "answer-length", "entity-type")
# In tokens: where each group but the first starts, and their names.
_LENGTHS = {
    "passage-length": ((20, 30, 40, 60), ["0-19", "20-29", "30-39", "40-59", "60+"]),
    "answer-length": ((2, 3, 5, 10), ["1", "2", "3-4", "5-9", "10+"]),
}


def analysed(system: Seeds, intervals: bool, kinds: Sequence[str], worst: int, key: str) -> Scores:
    """With the breakdowns of those kinds, and so many of the worst rows by the score `key`."""
    breakdowns = {kind: _breakdown(system, kind) for kind in kinds}
    rows = _worst_rows(system, worst, key) if worst > 0 else []
    return replace(system.result(intervals), breakdowns=breakdowns, worst=rows)


def _breakdown(system: Seeds, kind: str) -> dict[str, dict[str, float]]:
    labels, order = row_labels(system.first.gold, kind)
    rows: dict[str, list[int]] = {label: [] for label in order}
    for row, label in enumerate(labels):
        rows.setdefault(label, []).append(row)
    return {k: {"rows": len(v), **system.scores("row", v)} for k, v in rows.items() if v}


def row_labels(gold: Gold, kind: str) -> tuple[list[str], Sequence[str]]:
    """Each row's group, and the groups in order."""
    if kind == "question-type":
        if not gold.offers(["references"]):
            raise QGBenchError("--by question-type needs gold questions. Give --references.")
        if not gold.language.has_question_words:
            raise QGBenchError(
                f"There are no question types for {gold.language.name}. Leave out --by."
            )
        types = [
            gold.language.question_type(texts[0], gold.keyword_queries) for texts in gold.normalized
        ]
        return types, type_names(gold.keyword_queries)
    if kind in _LENGTHS:
        of_answers, (edges, names) = kind == "answer-length", _LENGTHS[kind]
        if not (texts := gold.answers if of_answers else gold.passages):
            wanted = (
                "answers. Give them with --answers"
                if of_answers
                else "passages. Give them with --sources"
            )
            raise QGBenchError(f"--by {kind} needs the {wanted}.")
        return [
            names[bisect_right(edges, len(gold.language.normalize(text).split()))] for text in texts
        ], names
    if kind != "entity-type":
        raise unknown_name("breakdown", kind, BREAKDOWNS)
    if not gold.answer_labels:
        raise QGBenchError(
            "--by entity-type needs English entity tags. Run `qgbench prepare`, then score against "
            "the prepared data, without --source or --references."
        )
    return gold.answer_labels, [label for label, _ in Counter(gold.answer_labels).most_common()]


def _worst_rows(system: Seeds, limit: int, key: str) -> list[WorstRow]:
    """Of several seeds, it is by their mean, and the first one's question is shown."""
    if key not in system.first.outputs:
        raise QGBenchError("--worst needs a score to go by. Add --metric rouge-l.")
    gold, values = system.first.gold, system.per_row(merits=True)[key]
    lower = system.first.outputs[key].better == "lower"
    return [
        WorstRow(
            id=gold.ids[row],
            answer=gold.answers[row] if gold.answers else None,
            reference=next(iter(gold.questions[row]), None),
            prediction=system.first.natural[row],
            metric=key,
            score=float(values[row]),
        )
        for row in np.argsort(-values if lower else values, kind="stable")[:limit]
    ]
