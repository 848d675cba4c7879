"""A few good questions about a document, for as little asking and checking as they need."""

import heapq
import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

import torch

from qgbench.base.errors import counted
from qgbench.generation.flaws import flaws
from qgbench.generation.kinds import Mix
from qgbench.generation.question import Question, are_alike, is_usable, names_in
from qgbench.generation.sameness import stems
from qgbench.generation.targets import Target
from qgbench.generation.wrong_options import WrongOptions
from qgbench.metrics.metric import Segment
from qgbench.metrics.qa_consistency import QAConsistency
from qgbench.text.stop_words import STOP_WORDS

log = logging.getLogger(__name__)

TRIES = 5  # chosen answers that may be asked about, for each question that is wanted
_SURPLUS = 1.4  # answers that a round asks about, for each question that is lacking
_SMALLEST_ROUND = 6  # since a model takes nearly as long over fewer
_SHORTLISTED = 8  # answers of each kind in each part of the document

# In points of qa-consistency.
GOOD = 72  # what a question needs, after its flaws, for the search to end with it
FAIR = 50  # after the last round, those that can't come to this are checked only if need be
CROWDING = 10  # lost for each question already kept from the same part of the document
SAME_PARAGRAPH = 5  # for each one already kept from its paragraph, which may span two parts
SAME_SENTENCE = 25  # for each one from its sentence, since either may give the other away
SURFEIT = 20  # if its kind has had its share
LACKING = 15  # for each wrong option that it lacks
PROMISE = 15  # what a unit of an answer's promise is worth, before there is a question

Ask = Callable[[Sequence[Target]], Iterable[tuple[Target, Question]]]


@dataclass(eq=False)
class _Candidate:
    target: Target
    question: Question
    lost: float  # for its flaws
    consistency: float | None = None

    @property
    def merit(self) -> float:
        """Until it is checked, the most that it can come to."""
        return (100 if self.consistency is None else self.consistency) - self.lost


class Quiz:
    """Asks about the most promising answers in rounds, until it has enough good questions."""

    def __init__(
        self, limit: int, mix: Mix, options: WrongOptions | None, device: torch.device
    ) -> None:
        self._limit = limit
        self._mix = mix
        self._options = options
        self._metric = QAConsistency()
        self._metric.device = device
        self._left: list[_Candidate] = []
        self._kept: list[_Candidate] = []
        self._starts: dict[str, int] = {}  # of the paragraphs, in characters
        self._size = 0

    def best(self, targets: Sequence[Target], ask: Ask) -> list[Question]:
        """Choose the questions, in the document's order, each with its score and its own answer."""
        for paragraph in dict.fromkeys(target.passage.paragraph for target in targets):
            self._starts[paragraph] = self._size
            self._size += len(paragraph)
        waiting = self._shortlist(target for target in targets if target.is_screened)
        tries = TRIES * self._limit
        self._add(ask([target for target in targets if not target.is_screened]))
        self._keep(GOOD)
        while waiting and tries and (lacking := self._limit - len(self._kept)):
            chosen = self._take(
                waiting, min(tries, max(_SMALLEST_ROUND, round(_SURPLUS * lacking)))
            )
            tries -= len(chosen)
            self._add(ask(chosen))
            self._keep(GOOD)
        self._keep(FAIR)
        self._keep(-math.inf)
        for each in self._kept:
            if self._options and len(each.question["distractors"]) < self._options.wanted:
                each.question["distractors"] = self._options.of(each.question, each.target.options)
        if 0 < len(self._kept) < self._limit:
            found = counted(len(self._kept), "question")
            log.warning("The text gave only %s for --limit %d.", found, self._limit)
        return list(map(_finished, sorted(self._kept, key=lambda each: self._place(each.target))))

    def _shortlist(self, targets: Iterable[Target]) -> list[Target]:
        groups = defaultdict(list)
        for target in targets:
            groups[self._part(target), target.kind].append(target)
        return [
            target
            for group in groups.values()
            for target in heapq.nlargest(_SHORTLISTED, group, key=lambda each: each.promise)
        ]

    def _take(self, waiting: list[Target], count: int) -> list[Target]:
        """Remove the next answers to ask about: promising ones that complete those kept."""
        planned = [each.target for each in self._kept]
        while waiting and len(planned) < len(self._kept) + count:
            crowding = self._crowding(planned, max(self._limit, len(self._kept) + count))
            hopes = [PROMISE * target.promise - crowding(target) for target in waiting]
            planned.append(waiting.pop(hopes.index(max(hopes))))
        return planned[len(self._kept) :]

    def _add(self, asked: Iterable[tuple[Target, Question]]) -> None:
        for target, question in asked:
            if is_usable(question) and not any(_overlap(question, k.question) for k in self._kept):
                self._left.append(_Candidate(target, question, flaws(question, target.kind)))

    def _keep(self, least: float) -> None:
        """Keep the best questions of at least this merit. Only the next to be kept gets options."""
        if len(self._kept) == self._limit:
            return
        self._check(
            [each for each in self._left if each.consistency is None and each.merit >= least]
        )
        while len(self._kept) < self._limit:
            eligible = [each for each in self._left if each.merit >= least]
            if not eligible:
                return
            crowding = self._crowding([each.target for each in self._kept], self._limit)
            chosen = max(eligible, key=lambda each: each.merit - crowding(each.target))
            question = chosen.question
            if self._options and "distractors" not in question:
                options = self._options.of(question, chosen.target.options, guesses=False)
                question["distractors"] = options
                chosen.lost += LACKING * (self._options.wanted - len(options))
            else:
                self._kept.append(chosen)
                self._left = [each for each in self._left if not _overlap(each.question, question)]

    def _check(self, candidates: Sequence[_Candidate]) -> None:
        if not candidates:
            return
        asked = [each.question for each in candidates]
        segments = [Segment(q["question"], (), "", q["context"], q["answer"]) for q in asked]
        scores = self._metric.formula(self._metric.count(segments))["qa_consistency"].tolist()
        for candidate, score in zip(candidates, scores, strict=True):
            candidate.consistency = score

    def _crowding(self, others: Sequence[Target], size: int) -> Callable[[Target], float]:
        """Give what a target loses beside these others, in a set of this size."""
        parts = Counter(map(self._part, others))
        paragraphs = Counter(each.passage.paragraph for each in others)
        sentences = Counter(filter(None, map(_sentence, others)))
        kinds = Counter(each.kind for each in others)
        answers = {each.passage.answer_text.lower() for each in others}
        surfeits = {
            kind: kinds[kind] >= size * weight / self._mix.total()
            for kind, weight in self._mix.items()
        }

        def loss(target: Target) -> float:
            passage = target.passage
            return (
                CROWDING * parts[self._part(target)]
                + SAME_PARAGRAPH * paragraphs[passage.paragraph]
                + SAME_SENTENCE * sentences.get(_sentence(target), 0)
                + SURFEIT * surfeits.get(target.kind or "", 0)
                + 100 * (passage.answer_text.lower() in answers)
            )

        return loss

    def _place(self, target: Target) -> int:
        passage = target.passage
        return self._starts[passage.paragraph] + (passage.answer[0] if passage.answer else 0)

    def _part(self, target: Target) -> int:
        """Tell in which part of the document an answer stands, with a part for each question."""
        return self._limit * self._place(target) // self._size


def _sentence(target: Target) -> Hashable:
    return target.phrase and (target.passage.paragraph, target.phrase.sentence)


def _overlap(one: Question, other: Question) -> bool:
    return are_alike(one, other) or stems(one["answer"]) == stems(other["answer"])


def _with_capitals(question: str, context: str) -> str:
    """Give the names their capitals back, which a model may have dropped."""
    common = STOP_WORDS.union(re.findall(r"\w+", context))
    names = {word.lower(): word for word in names_in(context) if word.lower() not in common}
    return re.sub(r"\w+", lambda found: names.get(found[0], found[0]), question)


def _finished(candidate: _Candidate) -> Question:
    text = _with_capitals(candidate.question["question"], candidate.question["context"])
    finish = {"question": text[0].upper() + text[1:], "qa_consistency": candidate.consistency}
    return candidate.question | finish
