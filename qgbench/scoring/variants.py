"""The `sacrebleu` and `rouge-score` packages' default scores, on natural text."""

from collections.abc import Sequence
from importlib import metadata

import numpy as np

from qgbench.scoring.metric import Array, Metric, Segment, ratio


def _count_sacrebleu(segments: Sequence[Segment]) -> Array:
    from sacrebleu.metrics.bleu import BLEU

    metric = BLEU(effective_order=True)  # affects only the sentence scores, which we don't use
    scored = (metric.sentence_score(text, references) for text, references in segments)
    return np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scored], float)


def _sacrebleu(sums: Array) -> dict[str, Array]:
    from sacrebleu.metrics.bleu import BLEU

    def score(row: Array) -> float:
        counts = [round(count) for count in row]
        return BLEU.compute_bleu(counts[:4], counts[4:8], counts[8], counts[9], "exp").score

    return {"sacrebleu": np.apply_along_axis(score, -1, sums)}


def _count_rouge_score(segments: Sequence[Segment]) -> Array:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    # Naming the default tokeniser stops the package from logging that it chose it.
    scorer = RougeScorer(["rougeL"], tokenizer=DefaultTokenizer())
    scored = (scorer.score_multi(references, text) for text, references in segments)
    return np.array([(scores["rougeL"].fmeasure, 1) for scores in scored], float)


def package_versions(metrics: Sequence[str]) -> list[str]:
    """Signature fields for those of `metrics` that another package computes."""
    return [f"{name}:{metadata.version(name)}" for name in metrics if name in VARIANTS]


VARIANTS = {
    "sacrebleu": Metric(_count_sacrebleu, _sacrebleu, natural=True),
    "rouge-score": Metric(
        _count_rouge_score,
        lambda sums: {"rouge_score": 100 * ratio(sums[..., 0], sums[..., 1])},
        natural=True,
    ),
}
