"""The failures that question generators are known for, each as a share of the questions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts
from qgbench.text.stop_words import STOP_WORDS

COPIED_SHARE = 0.8  # of a question's words, in one run
SHORTEST_COPY = 5  # words

_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*")
_INNER_WORD = re.compile(r"(?<=[\w,;] )[^\W\d_]+")  # one that doesn't open a sentence
_FINAL_MARK = re.compile(r"""[?.!]["'”’)\s]*\Z""")
_NEVER_LAST = frozenset("the an and or but its their whose".split())


class Found(NamedTuple):
    """Which failures one question has."""

    repetition: bool
    unfinished: bool
    unsupported: bool
    copying: bool


class Failures(Metric):
    """Repeated phrases, unfinished questions, names or numbers from nowhere, and copies."""

    outputs = {
        "repetition": Output("repeats a phrase", better="lower"),
        "unfinished": Output("unfinished", better="lower"),
        "unsupported": Output("name or number not in passage", better="lower"),
        "copying": Output("copies the passage", better="lower"),
    }
    needs = frozenset({"paragraph"})
    text = "natural"
    english_only = True  # elsewhere a capital may not mark a name

    def count(self, segments: Sequence[Segment]) -> Array:
        return mean_counts(self._find(segments))

    def details(self, segments: Sequence[Segment], counts: Array) -> dict[str, Any]:
        """Set the rates beside the gold questions', which show how much of each is no fault."""
        if not segments[0].references:
            return {}
        gold = self.count([s._replace(prediction=s.references[0]) for s in segments])
        return {"failures": {"predictions": self._rates(counts), "gold": self._rates(gold)}}

    def _rates(self, counts: Array) -> dict[str, float]:
        return {key: float(rate) for key, rate in self.formula(counts.sum(0)).items()}

    def _find(self, segments: Sequence[Segment]) -> list[Found]:
        names, common = _names_and_common_words({s.paragraph for s in segments})
        found = []
        for segment in segments:
            question = segment.prediction
            words = _words(question)
            passage = _spaced_words(segment.paragraph)
            own_names = _capitalised(question) - common
            facts = [w for w in words if w[0].isdigit() or w in names or w in own_names]
            found.append(
                Found(
                    repetition=_repeats(words),
                    unfinished=self._is_unfinished(question, words),
                    unsupported=not all(_mentions(passage, word) for word in facts),
                    copying=_copies(words, passage),
                )
            )
        return found

    def _is_unfinished(self, question: str, words: Sequence[str]) -> bool:
        if not words or words[-1] in _NEVER_LAST:
            return True
        return not self.keyword_queries and not _FINAL_MARK.search(question)


def _repeats(words: Sequence[str]) -> bool:
    """Whether three words come twice, or one or two come twice in a row."""
    triples = list(zip(words, words[1:], words[2:], strict=False))
    if len(set(triples)) < len(triples):
        return True
    return any(
        words[at : at + size] == words[at + size : at + 2 * size]
        for size in (1, 2)
        for at in range(len(words) - size)
    )


def _copies(words: Sequence[str], passage: str) -> bool:
    """Whether most of a question is one run of the passage's words."""
    size = max(SHORTEST_COPY, int(np.ceil(COPIED_SHARE * len(words))))
    runs = (" ".join(words[at : at + size]) for at in range(len(words) - size + 1))
    return any(f" {run} " in passage for run in runs)


def _mentions(passage: str, word: str) -> bool:
    """Whether the passage has a word, or its singular or plural."""
    stem = word.removesuffix("s")
    return f" {stem} " in passage or f" {stem}s " in passage


def _names_and_common_words(paragraphs: Iterable[str]) -> tuple[Collection[str], set[str]]:
    """Sort the passages' words by how they are mostly written within a sentence.

    So the names in a lower-cased question are known too.
    """
    capitalised: Counter[str] = Counter()
    lower_case: Counter[str] = Counter()
    for paragraph in paragraphs:
        for word in _INNER_WORD.findall(_unaccented(paragraph)):
            counter = capitalised if word[0].isupper() else lower_case
            counter[word.lower()] += 1
    names = {word for word, times in capitalised.items() if times > 10 * lower_case[word]}
    names -= STOP_WORDS
    return names, (lower_case.keys() - names) | STOP_WORDS


def _capitalised(text: str) -> set[str]:
    inner_words = _INNER_WORD.findall(_unaccented(text))
    return {word.lower() for word in inner_words if word[0].isupper()}


def _words(text: str) -> list[str]:
    return [word.replace(",", "") for word in _WORD.findall(_unaccented(text).lower())]


def _unaccented(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", text))


@lru_cache(maxsize=256)
def _spaced_words(text: str) -> str:
    return f" {' '.join(_words(text))} "
