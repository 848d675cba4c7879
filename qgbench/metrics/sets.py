"""Metrics of the question-answer pairs that a system chose for each paragraph.

A repeated pair is scored once, and counts against the shares, so repeating never raises a score.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.bertscore import BertScore
from qgbench.metrics.metric import Array, Output, Segment, mean_counts, ratio
from qgbench.metrics.qa_consistency import QAConsistency
from qgbench.text.language import Language
from qgbench.text.stop_words import STOP_WORDS
from qgbench.text.tokens import Span


class Pair(NamedTuple):
    question: str
    answer: str
    start: int | None = None  # of the answer in the paragraph

    def __str__(self) -> str:
        return f"question: {self.question}, answer: {self.answer}"


class PairSet(NamedTuple):
    """A paragraph as these metrics see it."""

    paragraph: str
    pairs: Sequence[Pair]  # the system's, each once
    written: int  # how many it wrote, with the repeats and the incomplete ones
    gold: Sequence[Pair]


TRIVIAL = Pair("What is it?", "it")


class SetMetric(ABC):
    """Numbers for each paragraph, then a formula on their sums, as a `Metric` is for each row."""

    outputs: dict[str, Output]

    @abstractmethod
    def count(self, sets: Sequence[PairSet]) -> Array:
        """Measure each paragraph, as an array of shape [paragraphs, numbers]."""

    def formula(self, sums: Array) -> dict[str, Array]:
        """By default, each output is its column as a percentage of the last one."""
        total = sums[..., -1]
        return {key: 100 * ratio(sums[..., at], total) for at, key in enumerate(self.outputs)}

    def signature(self) -> str:
        return ""


class LmqgBertScore(BertScore):
    """lmqg has its own copy of `bert-score`, which puts no space before RoBERTa's first word."""

    spaced = False
    exact = True  # a leaderboard's entries must get the same scores on every machine


class QAAligned(SetMetric):
    """Each pair's best match on the other side (Ushio et al. 2023), as lmqg computes it."""

    outputs = {
        "qa_aligned_f1": Output("QAAligned F1"),
        "qa_aligned_precision": Output("QAAligned P"),
        "qa_aligned_recall": Output("QAAligned R"),
        "qa_aligned_trivial": Output("F1 of a trivial pair", better=None, compared=False),
    }

    def __init__(self, bertscore: LmqgBertScore, lower_cased: bool = False) -> None:
        self._bertscore = bertscore
        self._lower_cased = lower_cased

    def count(self, sets: Sequence[PairSet]) -> Array:
        segments = [
            Segment(self._text(ours), (self._text(gold),))
            for each in sets
            for ours in (TRIVIAL, *each.pairs)
            for gold in each.gold
        ]
        # lmqg takes BERTScore's precision, for its own recall too.
        precisions = iter(self._bertscore.count(segments)[:, 0])
        rows = []
        for each in sets:
            shape = 1 + len(each.pairs), len(each.gold)
            matches = np.fromiter(precisions, float, shape[0] * shape[1]).reshape(shape)
            rows.append([*_aligned(matches[1:]), _aligned(matches[:1])[0]])
        return mean_counts(rows)

    def signature(self) -> str:
        return self._bertscore.signature()

    def _text(self, pair: Pair) -> str:
        return str(pair).lower() if self._lower_cased else str(pair)


def _aligned(matches: Array) -> tuple[float, float, float]:
    """Compute F1, precision and recall from the scores of [system's pairs, gold pairs]."""
    if not matches.size:
        return 0, 0, 0
    precision = matches.max(1).mean()
    recall = matches.max(0).mean()
    return 2 * precision * recall / (precision + recall + 1e-6), precision, recall


class AnswersFound(SetMetric):
    """The gold pairs whose answer the system chose too, by SQuAD's exact match."""

    outputs = {"answers_found": Output("gold answers found")}

    def count(self, sets: Sequence[PairSet]) -> Array:
        return np.array([[_answers_found(each), len(each.gold)] for each in sets], float)


def _answers_found(each: PairSet) -> int:
    chosen = [pair.answer for pair in each.pairs]
    return sum(answer_scores(gold.answer, chosen)[0] > 0 for gold in each.gold) if chosen else 0


class Consistency(SetMetric):
    """The mean `qa_consistency` of all the pairs that were written, with 0 for a repeat."""

    outputs = {"pair_consistency": Output("consistency")}

    def __init__(self, qa_consistency: QAConsistency) -> None:
        self._qa_consistency = qa_consistency

    def count(self, sets: Sequence[PairSet]) -> Array:
        segments = [
            Segment(pair.question, (), paragraph=each.paragraph, answer=pair.answer)
            for each in sets
            for pair in each.pairs
        ]
        scores = iter(self._qa_consistency.count(segments)[:, 0] if segments else ())
        return np.array([[sum(islice(scores, len(s.pairs))), s.written] for s in sets], float)

    def signature(self) -> str:
        return self._qa_consistency.signature()


class Distinct(SetMetric):
    """How many different pairs there are: as a share of those written, and for a paragraph."""

    outputs = {
        "distinct_pairs": Output("distinct"),
        "pairs_per_paragraph": Output("pairs a paragraph", better=None, limits=(0, np.inf)),
    }

    def count(self, sets: Sequence[PairSet]) -> Array:
        return mean_counts([[len(each.pairs), each.written] for each in sets])

    def formula(self, sums: Array) -> dict[str, Array]:
        distinct, written, paragraphs = np.moveaxis(sums, -1, 0)
        return {
            "distinct_pairs": 100 * ratio(distinct, written),
            "pairs_per_paragraph": ratio(distinct, paragraphs),
        }


class Coverage(SetMetric):
    """The share of the text, in characters, that lies in the sentences that are asked about."""

    outputs = {"text_covered": Output("text covered")}

    def __init__(self, language: Language) -> None:
        self._language = language

    def count(self, sets: Sequence[PairSet]) -> Array:
        rows = []
        for each in sets:
            sentences = self._language.sentence_spans(each.paragraph)
            asked = {self._sentence_of(pair, each.paragraph, sentences) for pair in each.pairs}
            covered = sum(end - start for start, end in filter(None, asked))
            rows.append([covered, sum(end - start for start, end in sentences)])
        return np.array(rows, float)

    def _sentence_of(self, pair: Pair, paragraph: str, sentences: Sequence[Span]) -> Span | None:
        """Find where the answer starts, or else the sentence with most of the pair's words."""
        if pair.start is not None and paragraph.startswith(pair.answer, pair.start):
            return next((span for span in sentences if pair.start < span[1]), None)
        answer, question = self._words(pair.answer), self._words(pair.question)

        def shared(span: Span) -> tuple[bool, int]:
            words = self._words(paragraph[slice(*span)])
            return bool(answer) and answer <= words, len((answer | question) & words)

        best = max(sentences, key=shared, default=None)
        return best if best and any(shared(best)) else None

    def _words(self, text: str) -> set[str]:
        tokens = self._language.normalize(text).split()
        ignored = STOP_WORDS if self._language.is_english else self._language.stop_words
        return {token for token in tokens if re.search(r"\w", token)} - ignored


OUTPUTS = {
    key: output
    for metric in (QAAligned, AnswersFound, Consistency, Distinct, Coverage)
    for key, output in metric.outputs.items()
}
# What `--metric` takes besides the names of METRICS. Naming one asks for sets to be scored.
NAMES = ("qa-aligned", "coverage")
