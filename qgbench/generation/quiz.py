"""From all the questions about a document to a few good ones."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from qgbench.base.errors import counted
from qgbench.metrics.inclusion import STOP_WORDS
from qgbench.metrics.metric import Segment
from qgbench.metrics.qa_consistency import QAConsistency

log = logging.getLogger(__name__)

Question = dict[str, Any]

NEAR_DUPLICATE = 0.7  # the share of their words that two questions have in common
# In points of qa-consistency: for each question already kept from the same part of the document,
# for each wrong option that a question lacks, and for a word that points to a text it doesn't show.
CROWDING, LACKING, POINTING = 10, 10, 25
_POINTER = re.compile(r"(?i)\b(?:it|they|them|he|she|this|these|the (?:text|passage|article))\b")


def gives_away(question: str, answer: str) -> bool:
    """It has more than half of the answer's words."""
    wanted = _words(answer)
    return 2 * len(wanted & _words(question)) > len(wanted)


def without_faults(questions: Iterable[Question]) -> Iterator[Question]:
    """Of near-duplicates about a paragraph, the first stays."""
    kept: list[Question] = []
    dropped = 0
    for each in questions:
        kept = kept if kept and kept[0]["context"] == each["context"] else []
        if _is_usable(each) and not any(_are_alike(each, other) for other in kept):
            kept.append(each)
            yield each
        else:
            dropped += 1
    if dropped:
        log.warning(
            "Left out: %s that gave the answer away or repeated another. With --model, all stay.",
            counted(dropped, "question"),
        )


def best(
    questions: Iterable[Question], limit: int, distractors: int, device: Any
) -> list[Question]:
    """In the document's order, each with its score. No two have the same answer."""
    usable = list(filter(_is_usable, questions))
    segments = [Segment(q["question"], (), "", q["context"], q["answer"]) for q in usable]
    metric = QAConsistency()
    metric.device = device
    scores = metric.formula(metric.count(segments))["qa_consistency"].tolist() if usable else []
    parts, taken, kept = _parts(usable, limit), Counter[int](), list[int]()

    def worth(at: int) -> float:
        lacking = distractors - len(usable[at].get("distractors", ()))
        faults = LACKING * lacking + POINTING * bool(_POINTER.search(usable[at]["question"]))
        return float(scores[at] - CROWDING * taken[parts[at]] - faults)

    left = list(range(len(usable)))
    while left and len(kept) < limit:
        kept.append(chosen := max(left, key=worth))
        taken[parts[chosen]] += 1
        answer = _words(usable[chosen]["answer"])
        left = [at for at in left if at != chosen and not _are_alike(usable[at], usable[chosen])]
        left = [at for at in left if _words(usable[at]["answer"]) != answer]
    if len(kept) < limit:
        log.warning("The text gave only %s for --limit %d.", counted(len(kept), "question"), limit)
    kept.sort(key=lambda at: (parts[at], at))
    return [
        usable[at]
        | {"question": _as_sentence(usable[at]["question"]), "qa_consistency": scores[at]}
        for at in kept
    ]


def _as_sentence(question: str) -> str:
    return question[0].upper() + question[1:]


def _parts(questions: Sequence[Question], count: int) -> list[int]:
    """Which of so many equal parts of the document each answer stands in."""
    starts, size = {}, 0
    for paragraph in dict.fromkeys(each["context"] for each in questions):
        starts[paragraph], size = size, size + len(paragraph)
    return [count * (starts[q["context"]] + q["answer_start"]) // size for q in questions]


def _is_usable(each: Question) -> bool:
    return bool(_words(each["question"])) and not gives_away(each["question"], each["answer"])


def _are_alike(one: Question, other: Question) -> bool:
    ours, theirs = _words(one["question"]), _words(other["question"])
    return len(ours & theirs) >= NEAR_DUPLICATE * len(ours | theirs)


def _words(text: str) -> set[str]:
    """Without a plural's ending. Function words count only where there are no others."""
    words = set(re.findall(r"\w+", text.lower()))
    return {word.removesuffix("s") or word for word in words - STOP_WORDS or words}
