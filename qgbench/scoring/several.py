"""Several questions for an answer: how good the best is, and how unlike they are."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from qgbench.metrics.metric import Array, Metric, Segment
from qgbench.metrics.sentence_bleu import SentenceBleu
from qgbench.scoring.result import Several


def oracle(metric: Metric, counts: Array, rows: Sequence[int]) -> dict[str, float]:
    """Each score, from each row's best question by that score. `rows` go with `counts`."""
    found, owners = {}, np.array(rows)
    for key, merits in metric.merits(counts).items():
        if better := metric.outputs[key].better:
            order = np.lexsort((-merits if better == "higher" else merits, owners))
            best = order[np.unique(owners[order], return_index=True)[1]]
            found[key] = float(metric.formula(counts[best].sum(0))[key])
    return found


def several(asked: Sequence[Sequence[str]], oracles: dict[str, float]) -> Several:
    """`asked` holds each row's tokenised questions. A lone one says nothing of their variety."""
    varied = [texts for texts in asked if len(texts) > 1]
    against_others = [
        Segment(text, (*texts[:at], *texts[at + 1 :]))
        for texts in varied
        for at, text in enumerate(texts)
    ]
    return Several(
        questions=fmean(map(len, asked)),
        oracle=oracles,
        distinct_1=fmean(_distinct(texts, 1) for texts in varied),
        distinct_2=fmean(_distinct(texts, 2) for texts in varied),
        self_bleu=100 * float(SentenceBleu().count(against_others)[:, 0].mean()),
    )


def _distinct(texts: Sequence[str], n: int) -> float:
    """Li et al. 2016: the percentage of the n-grams that are different ones."""
    grams = [tuple(w[at : at + n]) for w in map(str.split, texts) for at in range(len(w) - n + 1)]
    return 100 * len(set(grams)) / (len(grams) or 1)
