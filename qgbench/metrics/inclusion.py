"""Answer inclusion: how often a question gives away its own answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment
from qgbench.text.language import ENGLISH, Language

STOP_WORDS = frozenset(
    """a about above after again against all also am an and any are as at be because been before
    being below between both but by can could did do does doing down during each few for from
    further had has have having he her here hers herself him himself his how i if in into is it its
    itself just may me might more most must my myself no nor not now of off on once only or other
    our ours ourselves out over own same she should so some such than that the their theirs them
    themselves then there these they this those through to too under until up very was we were what
    when where which while who whom whose why will with would you your yours 's n't 're 've 'll 'd
    'm""".split()
)
_BRACKETS = frozenset("-lrb- -rrb- -lsb- -rsb- -lcb- -rcb-".split())


def inclusion(question: str, answer: str, language: Language = ENGLISH) -> str:
    """ "complete", "partial" or "none", for normalised texts."""
    asked, wanted = list(filter(_is_word, question.split())), list(filter(_is_word, answer.split()))
    shared = set(wanted).intersection(asked)
    if shared and f" {' '.join(wanted)} " in f" {' '.join(asked)} ":
        return "complete"
    if shared and not language.is_english:
        return "partial" if _pieces(wanted, language) & _pieces(asked, language) else "none"
    return "partial" if shared - STOP_WORDS else "none"


def _pieces(words: Sequence[str], language: Language) -> set[str]:
    """Content words or, where a token is a character, pairs of them."""
    if language.sacrebleu != "13a":
        words = [*map("".join, pairwise(words)), *(w for w in words if len(w) > 1 and w.isascii())]
    return set(words) - language.stop_words


@dataclass(frozen=True)
class AnswerInclusion:
    complete: float
    partial: float
    gold_complete: float
    gold_partial: float


class Inclusion(Metric):
    outputs = {"inclusion": Output("answer inclusion", better="lower")}
    needs = frozenset({"answer"})
    text = "tokenised"

    def count(self, segments: Sequence[Segment]) -> Array:
        """Whether there is any, then whether it is complete, and 1."""
        found = [inclusion(s.prediction, s.answer, self.language) for s in segments]
        return np.array([(kind != "none", kind == "complete", 1) for kind in found], float)

    def labels(self, segments: Sequence[Segment], counts: Array) -> dict[str, list[str]]:
        kinds = np.array(["none", "partial", "complete"])[counts[:, :2].sum(1).astype(int)]
        return {"answer_inclusion": kinds.tolist()}

    def details(self, segments: Sequence[Segment], counts: Array) -> dict[str, Any]:
        if not segments[0].references:
            return {}
        gold = [inclusion(s.references[0], s.answer, self.language) for s in segments]
        sides = self.labels(segments, counts)["answer_inclusion"], gold
        rates = (100 * s.count(kind) / len(s) for s in sides for kind in ("complete", "partial"))
        return {"answer_inclusion": AnswerInclusion(*rates)}


@lru_cache(maxsize=1 << 16)
def _is_word(token: str) -> bool:
    return token not in _BRACKETS and any(map(str.isalnum, token))
