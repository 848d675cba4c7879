"""The `sacrebleu` and `rouge-score` packages' default scores, on natural text."""

from collections.abc import Sequence
from functools import cached_property
from importlib import metadata
from typing import Any

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment


class SacreBleu(Metric):
    outputs = {"sacrebleu": Output("sacrebleu")}
    text = "natural"
    case_sensitive = True

    def count(self, segments: Sequence[Segment]) -> Array:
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
        return f"sacrebleu:{metadata.version('sacrebleu')}{tokenizer}"


class Chrf(Metric):
    outputs = {"chrf": Output("chrF")}
    text = "natural"
    case_sensitive = True

    @cached_property
    def _package(self) -> Any:
        """Its public methods give no counts to resample."""
        from sacrebleu.metrics.chrf import CHRF

        return CHRF()

    def count(self, segments: Sequence[Segment]) -> Array:
        counts = self._package._extract_corpus_statistics
        return np.array([counts([s.prediction], [*zip(s.references)])[0] for s in segments], float)

    def formula(self, sums: Array) -> dict[str, Array]:
        return {"chrf": np.apply_along_axis(self._package._compute_f_score, -1, sums)}

    def signature(self) -> str:
        return f"chrf:{metadata.version('sacrebleu')}"


class RougeScore(Metric):
    outputs, text = {"rouge_score": Output("rouge-score")}, "natural"
    english_only = True  # it drops every letter outside ASCII

    def count(self, segments: Sequence[Segment]) -> Array:
        from rouge_score import rouge_scorer

        # Naming the default tokeniser stops the package from logging that it chose it. Version
        # 0.0.4, the last with a wheel, has no other.
        tokenizers = getattr(rouge_scorer, "tokenizers", None)
        options = {"tokenizer": tokenizers.DefaultTokenizer()} if tokenizers else {}
        score = rouge_scorer.RougeScorer(["rougeL"], **options).score
        scored = (
            [score(r, s.prediction)["rougeL"].fmeasure for r in s.references] for s in segments
        )
        return np.array([(max(scores), 1) for scores in scored], float)

    def signature(self) -> str:
        return f"rouge-score:{metadata.version('rouge-score')}"
