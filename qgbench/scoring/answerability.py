"""Answerability: whether a question leads an extractive reader back to its answer."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from qgbench.errors import QGBenchError
from qgbench.scoring.gold import Gold
from qgbench.scoring.result import Answerability

READER = "distilbert/distilbert-base-cased-distilled-squad"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def answerability(model: str, questions: Sequence[str], gold: Gold) -> Answerability:
    contexts = gold.paragraphs or gold.passages
    if not (contexts and gold.answers):
        raise QGBenchError(
            "Answerability needs passages and answers. Give --sources and --answers."
        )
    from qgbench.scoring.reader import Reader

    reader, rows = Reader.trained(model), len(questions)
    asked = [*questions, *(texts[0] for texts in gold.questions)]
    found, expected = reader.answer(asked, 2 * contexts), [[answer] for answer in gold.answers]
    ours, golds = (squad_scores(part, expected) for part in (found[:rows], found[rows:]))
    return Answerability(reader.name, *ours, *golds)


def squad_scores(found: Iterable[str], expected: Iterable[Sequence[str]]) -> tuple[float, float]:
    """SQuAD's exact match and F1 (Rajpurkar et al. 2016), each against a row's best answer."""
    pairs = list(zip(found, expected, strict=True))
    exact = (_words(answer) in map(_words, golds) for answer, golds in pairs)
    overlap = (max(answer_f1(answer, gold) for gold in golds) for answer, golds in pairs)
    return 100 * fmean(exact), fmean(overlap)


def answer_f1(found: str, expected: str) -> float:
    ours, theirs = Counter(_words(found)), Counter(_words(expected))
    shared = (ours & theirs).total()
    return 200 * shared / (ours.total() + theirs.total()) if shared else 0.0


def _words(answer: str) -> list[str]:
    return re.sub(r"\b(?:an?|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()
