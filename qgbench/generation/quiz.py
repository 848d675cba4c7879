"""A few good questions about a document, for as little asking and checking as they need."""

import heapq
import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch

from qgbench.base.errors import counted
from qgbench.generation.flaws import flaws, lacks_a_scene
from qgbench.generation.kinds import Mix
from qgbench.generation.promise import CLEAR_KINDS
from qgbench.generation.question import Question, are_alike, is_usable, names_in
from qgbench.generation.sameness import stems
from qgbench.generation.spread import Spread
from qgbench.generation.targets import Target
from qgbench.generation.wrong_options import WrongOptions
from qgbench.metrics.metric import Segment
from qgbench.metrics.qa_consistency import QAConsistency
from qgbench.text.stop_words import STOP_WORDS

log = logging.getLogger(__name__)

_SURPLUS = 1.2  # answers that a round asks about, for each question that is lacking
_SMALLEST_ROUND = 4  # since a model takes nearly as long over fewer
_SHORTLISTED = 8  # answers of each kind in each part of the document
SURE = 0.8  # the doubt below which a draft is tried before the model is asked

# In points of qa-consistency.
GOOD = 72  # what a question needs, after its flaws, to be kept at once
FAIR = 50  # and what it needs once the surer ways are exhausted
LACKING = 3  # lost for each wrong option that it lacks
PROMISE = 15  # what a unit of an answer's promise is worth, before there is a question
DOUBT = 25  # lost for a unit of a draft's doubt
UNDRAFTED = 15  # lost by a model's question beside drafts, since it may misread its sentence

Ask = Callable[[Sequence[Target]], Iterable[tuple[Target, Question]]]


@dataclass(eq=False)
class _Candidate:
    target: Target
    question: Question
    lost: float  # for its flaws, or its doubt
    lead: str = ""  # which is to open it
    consistency: float | None = None
    lacking: float = 0  # lost for want of wrong options, which only puts it behind others

    @property
    def merit(self) -> float:
        """Until it is checked, the most that it can come to."""
        score = 100 if self.consistency is None else self.consistency
        if self.target.draft:  # the readers can show that it is broken, but not how good it is
            score = min(95, 2 * score - 63)
        return score - self.lost


class Quiz:
    """Takes the surest drafts, and asks a model about promising answers for the rest."""

    def __init__(
        self,
        targets: Sequence[Target],
        limit: int,
        mix: Mix,
        options: WrongOptions | None,
        device: torch.device,
    ) -> None:
        self._targets = targets
        self._limit = limit
        self._spread = Spread(targets, limit, mix)
        self._options = options
        self._metric = QAConsistency()
        self._metric.device = device
        self._left: list[_Candidate] = []
        self._kept: list[_Candidate] = []
        self._handicap = UNDRAFTED if any(target.draft for target in targets) else 0

    def best(self, ask: Ask) -> list[Question]:
        """Choose the questions, in the document's order, each with its score and its own answer."""
        self._add(ask([each for each in self._targets if not each.is_screened]))
        self._keep(GOOD)
        drafts = self._shortlist(each for each in self._targets if each.draft)
        answers = self._shortlist(
            each for each in self._targets if each.is_screened and not each.draft
        )
        if drafts:
            self._search([each for each in drafts if -each.promise < SURE], ask, GOOD, tries=3)
            self._search([each for each in answers if _is_clear(each)], ask, GOOD, tries=2)
            self._search([each for each in drafts if -each.promise >= SURE], ask, FAIR, tries=2)
            self._search([each for each in answers if not _is_clear(each)], ask, FAIR, tries=5)
        else:
            self._search(answers, ask, GOOD, tries=5)
        self._keep(FAIR)
        self._keep(-math.inf)
        if 0 < len(self._kept) < self._limit:
            found = counted(len(self._kept), "question")
            log.warning("The text gave only %s for --limit %d.", found, self._limit)
        return list(
            map(_finished, sorted(self._kept, key=lambda each: self._spread.place(each.target)))
        )

    def _search(self, waiting: list[Target], ask: Ask, least: float, tries: int) -> None:
        """Ask in rounds for questions of at least this merit, with so many tries for each."""
        left = max(_SMALLEST_ROUND, tries * (self._limit - len(self._kept)))
        while left and (lacking := self._limit - len(self._kept)):
            waiting = list(filter(self._is_apart, waiting))
            size = min(left, max(_SMALLEST_ROUND, round(_SURPLUS * lacking)))
            if not (chosen := self._take(waiting, size)):
                return
            left -= len(chosen)
            self._add(ask(chosen))
            self._keep(least)

    def _is_apart(self, target: Target) -> bool:
        """Tell whether its sentence has no question yet, since either may give the other away."""
        return not target.phrase or all(target.sentence != k.target.sentence for k in self._kept)

    def _shortlist(self, targets: Iterable[Target]) -> list[Target]:
        groups = defaultdict(list)
        for target in targets:
            groups[self._spread.part(target), target.kind].append(target)
        return [
            target
            for group in groups.values()
            for target in heapq.nlargest(_SHORTLISTED, group, key=lambda each: each.promise)
        ]

    def _take(self, waiting: list[Target], count: int) -> list[Target]:
        """Remove the next answers to ask about: promising ones that complete those kept."""
        planned = [each.target for each in self._kept]
        while waiting and len(planned) < len(self._kept) + count:
            crowding = self._spread.crowding(planned, max(self._limit, len(self._kept) + count))
            hopes = [_hope(target) - crowding(target) for target in waiting]
            planned.append(waiting.pop(hopes.index(max(hopes))))
        return planned[len(self._kept) :]

    def _add(self, asked: Iterable[tuple[Target, Question]]) -> None:
        for target, question in asked:
            if not is_usable(question) or any(_overlap(question, k.question) for k in self._kept):
                continue
            if target.draft:
                self._left.append(_Candidate(target, question, -DOUBT * target.promise))
                continue
            lead = target.lead if lacks_a_scene(question) else ""
            lost = self._handicap + flaws(question, target.kind, has_scene=bool(lead))
            self._left.append(_Candidate(target, question, lost, lead))

    def _keep(self, least: float) -> None:
        """Keep the best questions of at least this merit. Only the next to be kept gets options."""
        if len(self._kept) == self._limit:
            return
        self._check(
            [each for each in self._left if each.consistency is None and each.merit >= least]
        )
        while len(self._kept) < self._limit:
            eligible = [each for each in self._left if each.merit >= least]
            if least > -math.inf:
                eligible = [each for each in eligible if self._is_apart(each.target)]
            if not eligible:
                return
            crowding = self._spread.crowding([each.target for each in self._kept], self._limit)
            chosen = max(
                eligible, key=lambda each: each.merit - each.lacking - crowding(each.target)
            )
            question = chosen.question
            if self._options and "distractors" not in question:
                options = self._options.of(question, chosen.target.options)
                if len(options) == 1 < self._options.wanted:  # which is seldom plausible
                    options = []
                question["distractors"] = options
                chosen.lacking = LACKING * (self._options.wanted - len(options))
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


def _is_clear(target: Target) -> bool:
    """Tell whether an answer is a name or a number in a plain sentence, as a model needs."""
    kind = target.phrase and target.phrase.kind
    return kind in (*CLEAR_KINDS, "CARDINAL") and target.promise > 0


def _hope(target: Target) -> float:
    return (DOUBT if target.draft else PROMISE) * target.promise


def _overlap(one: Question, other: Question) -> bool:
    return are_alike(one, other) or stems(one["answer"]) == stems(other["answer"])


def _with_capitals(question: str, context: str) -> str:
    """Give the names their capitals back, which a model may have dropped."""
    common = STOP_WORDS.union(re.findall(r"\w+", context))
    names = {word.lower(): word for word in names_in(context) if word.lower() not in common}
    return re.sub(r"\w+", lambda found: names.get(found[0], found[0]), question)


def _finished(candidate: _Candidate) -> Question:
    text = candidate.question["question"]
    if not candidate.target.draft:
        text = _with_capitals(text[0].upper() + text[1:], candidate.question["context"])
        text = f"{candidate.lead} {text}".lstrip()
    return candidate.question | {"question": text, "qa_consistency": candidate.consistency}
