"""The `sacrebleu` and `rouge-score` packages' default scores, on natural text."""

from collections.abc import Sequence

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts


class SacreBleu(Metric):
    """sacreBLEU's corpus BLEU, with its own tokeniser and smoothing."""

    outputs = {"sacrebleu": Output("sacrebleu")}
    text = "natural"
    case_sensitive = True

    def count(self, segments: Sequence[Segment]) -> Array:
        """Count the matches of each order, the n-grams of each, and both lengths."""
        from sacrebleu.metrics.bleu import BLEU

        # The effective order affects only the sentence scores, which we don't use.
        metric = BLEU(effective_order=True, tokenize=self.language.sacrebleu)
        scored = (metric.sentence_score(s.prediction, s.references) for s in segments)
        return np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scored], float)

    def formula(self, sums: Array) -> dict[str, Array]:
        from sacrebleu.metrics.bleu import BLEU

        def score(row: Array) -> float:
            counts = [round(count) for count in row]
            return BLEU.compute_bleu(counts[:4], counts[4:8], counts[8], counts[9], "exp").score

        return {"sacrebleu": np.apply_along_axis(score, -1, sums)}

    def signature(self) -> str:
        tokenizer = "" if self.language.is_english else f",tok={self.language.sacrebleu}"
        return f"sacrebleu:{_version('sacrebleu')}{tokenizer}"


class RougeScore(Metric):
    """The mean ROUGE-L F-measure of Google's `rouge-score`, against the best reference."""

    outputs = {"rouge_score": Output("rouge-score")}
    text = "natural"
    english_only = True  # it drops every letter outside ASCII

    def count(self, segments: Sequence[Segment]) -> Array:
        from rouge_score import rouge_scorer

        # Naming the default tokeniser stops the package from logging that it chose it. Version
        # 0.0.4, the last with a wheel, has no other.
        tokenizers = getattr(rouge_scorer, "tokenizers", None)
        options = {"tokenizer": tokenizers.DefaultTokenizer()} if tokenizers else {}
        scorer = rouge_scorer.RougeScorer(["rougeL"], **options)

        def best(segment: Segment) -> float:
            scores = (scorer.score(text, segment.prediction) for text in segment.references)
            return float(max(score["rougeL"].fmeasure for score in scores))

        return mean_counts([best(segment) for segment in segments])

    def signature(self) -> str:
        return f"rouge-score:{_version('rouge-score')}"


def _version(package: str) -> str:
    from importlib import metadata  # which the default metrics need not wait for

    return metadata.version(package)
