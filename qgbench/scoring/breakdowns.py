"""Scores for parts of a split, and its worst rows, under the `row` protocol."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold
from qgbench.scoring.result import WorstRow
from qgbench.text.question_words import type_names

BREAKDOWNS = ("question-type", "passage-length", "answer-length", "entity-type")
# Each part's name, by the number of tokens at which it starts.
_PASSAGE_LENGTHS = {0: "0-19", 20: "20-29", 30: "30-39", 40: "40-59", 60: "60+"}
_ANSWER_LENGTHS = {0: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10+"}


class Parts(NamedTuple):
    labels: list[str]  # of each row
    order: Sequence[str]  # in which the parts are shown


def breakdown(evaluation: Evaluation, parts: Parts) -> dict[str, dict[str, float]]:
    """Score each part that has any rows."""
    members: dict[str, list[int]] = {label: [] for label in parts.order}
    for row, label in enumerate(parts.labels):
        members.setdefault(label, []).append(row)
    return {
        label: {"rows": len(rows), **evaluation.scores("row", rows)}
        for label, rows in members.items()
        if rows
    }


def divide(gold: Gold, kind: str) -> Parts:
    """Divide the rows into parts by one of `BREAKDOWNS`."""
    if kind == "question-type":
        return _by_question_type(gold)
    if kind == "entity-type":
        return _by_entity_type(gold)
    if kind == "passage-length":
        passages = gold.column("passage")
        if not passages:
            raise QGBenchError(f"--by {kind} needs the passages. Give them with --sources.")
        return _by_length(gold, passages, _PASSAGE_LENGTHS)
    if kind == "answer-length":
        if not gold.answers:
            raise QGBenchError(f"--by {kind} needs the answers. Give them with --answers.")
        return _by_length(gold, gold.answers, _ANSWER_LENGTHS)
    raise unknown_name("breakdown", kind, BREAKDOWNS)


def worst_rows(seeds: Sequence[Evaluation], limit: int, key: str) -> list[WorstRow]:
    """List the worst rows by the seeds' mean score, each with the first seed's question."""
    first = seeds[0]
    if key not in first.outputs:
        raise QGBenchError("--worst needs a score to go by. Add --metric rouge-l.")
    merits = np.mean([seed.merits()[key] for seed in seeds], 0)
    worst_first = -merits if first.outputs[key].better == "lower" else merits
    gold = first.gold
    return [
        WorstRow(
            id=gold.ids[row],
            answer=gold.answers[row] if gold.answers else None,
            reference=gold.questions[row][0] if gold.has_references else None,
            prediction=first.predictions[row],
            metric=key,
            score=float(merits[row]),
        )
        for row in np.argsort(worst_first, kind="stable")[:limit]
        if not np.isnan(merits[row])  # it couldn't be rated
    ]


def _by_question_type(gold: Gold) -> Parts:
    language = gold.language
    if not gold.has_references:
        raise QGBenchError("--by question-type needs gold questions. Give --references.")
    if not language.has_question_words:
        raise QGBenchError(f"There are no question types for {language.name}. Leave out --by.")
    labels = [language.question_type(texts[0], gold.keyword_queries) for texts in gold.normalized]
    return Parts(labels, type_names(gold.keyword_queries))


def _by_entity_type(gold: Gold) -> Parts:
    if not gold.answer_labels:
        raise QGBenchError(
            "--by entity-type needs English entity tags. Run `qgbench prepare`, then score against "
            "the prepared data, without --source or --references."
        )
    commonest_first = [label for label, _ in Counter(gold.answer_labels).most_common()]
    return Parts(gold.answer_labels, commonest_first)


def _by_length(gold: Gold, texts: Sequence[str], parts: dict[int, str]) -> Parts:
    starts = list(parts)
    names = list(parts.values())
    lengths = (len(gold.language.normalize(text).split()) for text in texts)
    return Parts([names[bisect_right(starts, length) - 1] for length in lengths], names)
