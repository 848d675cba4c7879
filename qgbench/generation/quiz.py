"""From all the questions about a document to a few good ones."""

import logging
import re
from collections.abc import Iterable, Sequence

import torch

from qgbench.base.errors import counted
from qgbench.generation.question import Question, are_alike, content_words, is_usable
from qgbench.metrics.metric import Segment
from qgbench.metrics.qa_consistency import QAConsistency

log = logging.getLogger(__name__)

# What a question loses, in points of qa-consistency.
CROWDING = 10  # for each question already kept from the same part of the document
SAME_PARAGRAPH = 5  # for each one already kept from its paragraph, which may span two parts
LACKING = 10  # for each wrong option that it lacks
POINTING = 25  # for a word that points to a text that it doesn't show
_POINTER = re.compile(r"(?i)\b(?:it|they|them|he|she|this|these|the (?:text|passage|article))\b")


def best(
    questions: Iterable[Question], limit: int, distractors: int, device: torch.device
) -> list[Question]:
    """Choose the best, in the document's order, each with its score and with its own answer."""
    usable = list(filter(is_usable, questions))
    scores = _consistency(usable, device)
    merits = [
        score - _faults(question, distractors)
        for question, score in zip(usable, scores, strict=True)
    ]
    parts = _parts(usable, limit)
    kept: list[int] = []
    left = list(range(len(usable)))
    while left and len(kept) < limit:
        chosen = max(left, key=merits.__getitem__)
        kept.append(chosen)
        left = [at for at in left if not _overlap(usable[at], usable[chosen])]
        for at in left:
            if parts[at] == parts[chosen]:
                merits[at] -= CROWDING
            if usable[at]["context"] == usable[chosen]["context"]:
                merits[at] -= SAME_PARAGRAPH
    if 0 < len(kept) < limit:
        log.warning("The text gave only %s for --limit %d.", counted(len(kept), "question"), limit)
    kept.sort(key=lambda at: (parts[at], at))
    return [_finished(usable[at], scores[at]) for at in kept]


def _consistency(questions: Sequence[Question], device: torch.device) -> list[float]:
    if not questions:
        return []
    segments = [Segment(q["question"], (), "", q["context"], q["answer"]) for q in questions]
    metric = QAConsistency()
    metric.device = device
    return list(metric.formula(metric.count(segments))["qa_consistency"].tolist())


def _faults(question: Question, distractors: int) -> float:
    lost = LACKING * (distractors - len(question.get("distractors", ())))
    return lost + POINTING if _POINTER.search(question["question"]) else lost


def _overlap(one: Question, other: Question) -> bool:
    return are_alike(one, other) or content_words(one["answer"]) == content_words(other["answer"])


def _parts(questions: Sequence[Question], count: int) -> list[int]:
    """Tell in which of so many equal parts of the document each answer stands."""
    starts = {}
    size = 0
    for paragraph in dict.fromkeys(each["context"] for each in questions):
        starts[paragraph] = size
        size += len(paragraph)
    places = (starts[each["context"]] + (each["answer_start"] or 0) for each in questions)
    return [count * place // size for place in places]


def _finished(question: Question, score: float) -> Question:
    text = question["question"]
    return question | {"question": text[0].upper() + text[1:], "qa_consistency": score}
