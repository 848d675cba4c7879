"""Q-BLEU4 (Nema and Khapra 2018), as its authors' script computes it with its weights for SQuAD.

The script departs from the paper. It compares each kind of word by BLEU-1 in both directions,
gives full marks for a kind that neither question has, and doesn't smooth BLEU-4.
"""

from collections.abc import Sequence

import numpy as np

from qgbench.metrics.bleu import MATCHES, NGRAMS, Bleu, brevity_penalty
from qgbench.metrics.metric import (
    Array,
    Metric,
    Output,
    Segment,
    best_of_references,
    mean_counts,
    ratio,
)
from qgbench.text.normalize import normalize
from qgbench.text.question_words import WORDS
from qgbench.text.stop_words import STOP_WORDS

WEIGHTS = {"name": 0.6, "type": 0.2, "content": 0.1, "function": 0.1}
DELTA = 0.7  # the weight of answerability against BLEU

_QUESTION_WORDS = frozenset([*WORDS, "whom", "whose"])
_NOT_IN_THE_SCRIPT = frozenset("also could may might must would 's n't 're 've 'll 'd 'm".split())
_ONLY_IN_THE_SCRIPT = frozenset("s t don yourself yourselves".split())
_FUNCTION_WORDS = (STOP_WORDS - _QUESTION_WORDS - _NOT_IN_THE_SCRIPT) | _ONLY_IN_THE_SCRIPT
_PUNCTUATION = frozenset("'' ' `` ` . ? ! , : - -- ... ;".split())
# coco-caption adds these to each order's matches and n-grams, so its BLEU is never quite zero.
_TINY = 1e-15
_SMALL = 1e-9


class QBleu(Metric):
    """BLEU mixed with the agreement in names, question words, content words and function words."""

    outputs = {"q_bleu": Output("Q-BLEU4")}
    text = "natural"
    english_only = True

    def count(self, segments: Sequence[Segment]) -> Array:
        """Score each segment against its best reference. The script takes only one."""
        predictions = [s.prediction for s in segments for _ in s.references]
        references = [text for s in segments for text in s.references]
        scores = DELTA * _answerability(predictions, references)
        scores += (1 - DELTA) * _bleu4(predictions, references)
        best = best_of_references(scores, segments)
        # The script fails on an empty question, which would else earn the kinds that both lack.
        return mean_counts(np.where([bool(s.prediction.strip()) for s in segments], best, 0))


def _answerability(predictions: Sequence[str], references: Sequence[str]) -> Array:
    predicted = list(map(_words_by_kind, predictions))
    wanted = list(map(_words_by_kind, references))
    total = np.zeros(len(predictions))
    for kind, weight in WEIGHTS.items():
        ours = [words[kind] for words in predicted]
        theirs = [words[kind] for words in wanted]
        precision = _bleu1(ours, theirs)
        recall = _bleu1(theirs, ours)
        neither_has_any = [not (one or other) for one, other in zip(ours, theirs, strict=True)]
        f_measure = ratio(2 * precision * recall, precision + recall)
        total += weight * np.where(neither_has_any, 1, f_measure)
    return total


def _words_by_kind(question: str) -> dict[str, str]:
    """Sort a question's words, as spaces part them, into kinds. A capital makes a name."""
    words = question.split()
    asking = []
    for place, word in enumerate(words):
        if word[0].lower() + word[1:] in _QUESTION_WORDS:
            # The word after "what" or "which" names the answer's type.
            size = 2 if word.lower() in ("what", "which") else 1
            asking += words[place : place + size]
    opens_by_asking = bool(words) and words[0].lower() in _QUESTION_WORDS
    not_content = _FUNCTION_WORDS.union(asking)
    kinds = {
        "name": [word for word in (words[1:] if opens_by_asking else words) if word[0].isupper()],
        "type": asking,
        "content": [word for word in words if not word[0].isupper() and word not in not_content],
        "function": [word for word in words if word.lower() in _FUNCTION_WORDS],
    }
    return {kind: " ".join(found) for kind, found in kinds.items()}


def _bleu1(predictions: Sequence[str], references: Sequence[str]) -> Array:
    counts = _bleu_counts(predictions, references)
    return brevity_penalty(counts) * ratio(counts[:, MATCHES], counts[:, NGRAMS])[:, 0]


def _bleu4(predictions: Sequence[str], references: Sequence[str]) -> Array:
    counts = _bleu_counts(predictions, references)
    precisions = (counts[:, MATCHES] + _TINY) / (counts[:, NGRAMS] + _SMALL)
    scores: Array = brevity_penalty(counts) * precisions.prod(1) ** (1 / 4)
    return scores


def _bleu_counts(predictions: Sequence[str], references: Sequence[str]) -> Array:
    pairs = zip(map(_tokenised, predictions), map(_tokenised, references), strict=True)
    return Bleu().count([Segment(ours, (theirs,)) for ours, theirs in pairs])


def _tokenised(text: str) -> str:
    return " ".join(token for token in normalize(text).split() if token not in _PUNCTUATION)
