"""Several questions for an answer: how good the best is, and how unlike they are."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from qgbench.metrics.metric import Array, Metric, Segment
from qgbench.metrics.sentence_bleu import SentenceBleu
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.result import Several


def measure_several(first: Evaluation, further: Sequence[Sequence[str]]) -> Several:
    """Measure each row's first question together with the `further` ones that follow it."""
    rows = [row for row, texts in enumerate(further) for _ in texts]
    texts = [text for texts in further for text in texts]
    rest = Evaluation(first.gold.take(rows), texts, first.metrics, ["row"])
    owners = [*range(len(further)), *rows]
    oracle: dict[str, float] = {}
    for at, metric in enumerate(first.metrics):
        counts = np.concatenate([first.counts["row"][at], rest.counts["row"][at]])
        oracle |= _best_of_each_row(metric, counts, owners)

    # A lone question says nothing of variety.
    varied = [
        [first.gold.language.normalize(text) for text in (question, *others)]
        for question, others in zip(first.predictions, further, strict=True)
        if others
    ]
    return Several(
        questions=len(owners) / len(further),
        oracle=oracle,
        distinct_1=fmean(_distinct(questions, 1) for questions in varied),
        distinct_2=fmean(_distinct(questions, 2) for questions in varied),
        self_bleu=_self_bleu(varied),
    )


def _best_of_each_row(metric: Metric, counts: Array, owners: Sequence[int]) -> dict[str, float]:
    """Compute each score from every row's best question by that score."""
    rows = np.array(owners)
    scores = {}
    for key, merits in metric.merits(counts).items():
        better = metric.outputs[key].better
        if better:
            best_first = np.lexsort((-merits if better == "higher" else merits, rows))
            _, starts = np.unique(rows[best_first], return_index=True)
            scores[key] = float(metric.formula(counts[best_first[starts]].sum(0))[key])
    return scores


def _distinct(questions: Sequence[str], n: int) -> float:
    """Give the percentage of the n-grams that are different ones (Li et al. 2016)."""
    grams = [
        tuple(words[start : start + n])
        for words in map(str.split, questions)
        for start in range(len(words) - n + 1)
    ]
    return 100 * len(set(grams)) / (len(grams) or 1)


def _self_bleu(rows: Sequence[Sequence[str]]) -> float:
    """Give the mean sentence BLEU of a question against the others of its row."""
    segments = [
        Segment(question, (*questions[:at], *questions[at + 1 :]))
        for questions in rows
        for at, question in enumerate(questions)
    ]
    return 100 * float(SentenceBleu().count(segments)[:, 0].mean())
