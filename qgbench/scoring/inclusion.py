"""Answer inclusion: how often a question gives away its own answer."""

from collections.abc import Sequence
from functools import lru_cache

from qgbench.scoring.result import AnswerInclusion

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


def inclusion(question: str, answer: str) -> str:
    """ "complete", "partial" or "none", for normalised texts."""
    asked, wanted = list(filter(_is_word, question.split())), list(filter(_is_word, answer.split()))
    shared = set(wanted).intersection(asked)
    if shared and f" {' '.join(wanted)} " in f" {' '.join(asked)} ":
        return "complete"
    return "partial" if shared - STOP_WORDS else "none"


def answer_inclusion(
    predictions: Sequence[str], questions: Sequence[str], answers: Sequence[str]
) -> AnswerInclusion:
    found = [list(map(inclusion, texts, answers)) for texts in (predictions, questions)]
    kinds = ("complete", "partial")
    return AnswerInclusion(*(100 * side.count(k) / len(side) for side in found for k in kinds))


@lru_cache(maxsize=1 << 16)
def _is_word(token: str) -> bool:
    return token not in _BRACKETS and any(map(str.isalnum, token))
