"""Answer inclusion: how often a question gives away its own answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts
from qgbench.text import korean
from qgbench.text.language import ENGLISH, Language
from qgbench.text.stop_words import STOP_WORDS

_BRACKETS = frozenset("-lrb- -rrb- -lsb- -rsb- -lcb- -rcb-".split())
_KINDS = ("none", "partial", "complete")


@dataclass(frozen=True)
class AnswerInclusion:
    """The percentages of predictions, and of gold questions, that hold all or part of an answer."""

    complete: float
    partial: float
    gold_complete: float
    gold_partial: float


class Inclusion(Metric):
    """The share of questions that hold their answer, or one of its content words."""

    outputs = {"inclusion": Output("answer inclusion", better="lower")}
    needs = frozenset({"answer"})
    text = "tokenised"

    def count(self, segments: Sequence[Segment]) -> Array:
        """Tell whether there is any inclusion, and whether it is complete."""
        kinds = [inclusion(s.prediction, s.answer, self.language) for s in segments]
        return mean_counts([(kind != "none", kind == "complete") for kind in kinds])

    def labels(self, segments: Sequence[Segment], counts: Array) -> dict[str, list[str]]:
        return {"answer_inclusion": _kinds(counts)}

    def details(self, segments: Sequence[Segment], counts: Array) -> dict[str, Any]:
        if not segments[0].references:
            return {}
        predicted = _kinds(counts)
        gold = [inclusion(s.references[0], s.answer, self.language) for s in segments]
        rates = AnswerInclusion(
            complete=100 * predicted.count("complete") / len(segments),
            partial=100 * predicted.count("partial") / len(segments),
            gold_complete=100 * gold.count("complete") / len(segments),
            gold_partial=100 * gold.count("partial") / len(segments),
        )
        return {"answer_inclusion": rates}


def inclusion(question: str, answer: str, language: Language = ENGLISH) -> str:
    """Tell how much of its answer a normalised question holds: none, partial or complete."""
    asked = words_of(question)
    wanted = words_of(answer)
    if language.code == "ko":
        return _through_particles(asked, wanted, language)
    if set(wanted).isdisjoint(asked):
        return "none"
    if f" {' '.join(wanted)} " in f" {' '.join(asked)} ":
        return "complete"
    return "partial" if _content(wanted, language) & _content(asked, language) else "none"


def words_of(text: str) -> list[str]:
    """List the tokens of a normalised text that aren't punctuation."""
    return list(filter(_is_word, text.split()))


def _content(words: Sequence[str], language: Language) -> set[str]:
    """Give the content words or, where a token is a character, the pairs of characters."""
    if not language.is_spaced:
        latin_words = [word for word in words if len(word) > 1 and word.isascii()]
        words = [*map("".join, pairwise(words)), *latin_words]
    return set(words) - (STOP_WORDS if language.is_english else language.stop_words)


def _through_particles(asked: Sequence[str], wanted: Sequence[str], language: Language) -> str:
    """Match Korean words whatever particles follow them."""
    asked_stems = list(map(korean.stems, asked))
    # One syllable, once a supposed particle is cut off, is too often a part of another word.
    wanted_stems = [{word, *(s for s in korean.stems(word) if len(s) > 1)} for word in wanted]
    if not wanted:
        return "none"
    for start in range(len(asked) - len(wanted) + 1):
        run = asked_stems[start : start + len(wanted)]
        if all(ours & theirs for ours, theirs in zip(run, wanted_stems, strict=True)):
            return "complete"
    content = [stems for stems in wanted_stems if stems.isdisjoint(language.stop_words)]
    return "partial" if set().union(*asked_stems) & set().union(*content) else "none"


def _kinds(counts: Array) -> list[str]:
    return [_KINDS[level] for level in counts[:, :2].sum(1).astype(int)]


@lru_cache(maxsize=1 << 16)
def _is_word(token: str) -> bool:
    return token not in _BRACKETS and any(map(str.isalnum, token))
