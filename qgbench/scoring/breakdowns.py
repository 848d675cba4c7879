"""Scores for parts of a split, and its worst rows, under the `row` protocol."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold
from qgbench.scoring.result import WorstRow
from qgbench.store.resamples import Resamples
from qgbench.text.question_words import type_names

BREAKDOWNS = ("question-type", "passage-length", "answer-length", "entity-type")
# Each part's name, by the number of tokens at which it starts.
_PASSAGE_LENGTHS = {0: "0-19", 20: "20-29", 30: "30-39", 40: "40-59", 60: "60+"}
_ANSWER_LENGTHS = {0: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10+"}
BLANK = "(blank)"
MOST_NUMBERS = 20  # a column with more distinct ones is cut at its quartiles
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e-\d+|e\+?\d\d?)?", re.IGNORECASE)


class Parts(NamedTuple):
    labels: list[str]  # of each row
    order: Sequence[str]  # in which the parts are shown

    def members(self) -> dict[str, list[int]]:
        """Give the rows of each part that has any."""
        members: dict[str, list[int]] = {label: [] for label in self.order}
        for row, label in enumerate(self.labels):
            members.setdefault(label, []).append(row)
        return {label: rows for label, rows in members.items() if rows}


def breakdown(evaluation: Evaluation, parts: Parts) -> dict[str, dict[str, float]]:
    """Score each part."""
    return {
        label: {"rows": len(rows), **evaluation.scores("row", rows)}
        for label, rows in parts.members().items()
    }


def resample_parts(evaluation: Evaluation, parts: Parts) -> dict[str, Resamples]:
    """Resample each part as if it were the whole split."""
    return {label: evaluation.resamples("row", rows) for label, rows in parts.members().items()}


def divide(gold: Gold, kind: str) -> Parts:
    """Divide the rows into parts by one of `BREAKDOWNS`, or by a column that they were given."""
    if gold.own_cells and kind in gold.own_cells[0]:
        return _by_column([cells[kind] for cells in gold.own_cells])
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


def _by_column(cells: Sequence[str]) -> Parts:
    """Make a part of each value: numbers from the lowest, and other text from the commonest."""
    counts = Counter(filter(None, cells))
    order = [cell for cell, _ in counts.most_common()]
    names = {cell: cell for cell in order}
    if all(map(_NUMBER.fullmatch, order)):
        order.sort(key=float)
        if len(order) > MOST_NUMBERS:
            names = _quarters(order, counts)
    labels = [names.get(cell, BLANK) for cell in cells]
    return Parts(labels, [*dict.fromkeys(map(names.__getitem__, order)), BLANK])


def _quarters(ascending: Sequence[str], counts: Counter[str]) -> dict[str, str]:
    """Name each number after the range of its quarter of the rows. Equal ones stay together."""
    cuts = np.quantile([float(cell) for cell in counts.elements()], [0.25, 0.5, 0.75]).tolist()
    names: dict[str, str] = {}
    for _, group in groupby(ascending, lambda cell: bisect_left(cuts, float(cell))):
        cells = list(group)
        names |= dict.fromkeys(cells, " to ".join(dict.fromkeys([cells[0], cells[-1]])))
    return names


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
