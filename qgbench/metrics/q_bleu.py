"""Q-BLEU4 (Nema and Khapra 2018): BLEU, with more weight on what makes a question clear."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from qgbench.metrics.inclusion import STOP_WORDS
from qgbench.metrics.metric import Array, Metric, Output, Segment
from qgbench.metrics.sentence_bleu import SentenceBleu
from qgbench.text.normalize import normalize
from qgbench.text.question_words import WORDS
from qgbench.text.tokens import tokenize

# The paper's, for SQuAD.
WEIGHTS = {"name": 0.6, "type": 0.2, "content": 0.1, "function": 0.1}
DELTA = 0.7
_TYPES = frozenset([*WORDS, "whom", "whose"])


class QBleu(Metric):
    outputs = {"q_bleu": Output("Q-BLEU4")}
    text = "natural"
    english_only = True

    def count(self, segments: Sequence[Segment]) -> Array:
        tokenised = [Segment(normalize(p), tuple(map(normalize, r))) for p, r, *_ in segments]
        bleu, ones = SentenceBleu().count(tokenised).T
        clear = [max(answerability(s.prediction, text) for text in s.references) for s in segments]
        return np.column_stack([DELTA * np.array(clear) + (1 - DELTA) * bleu, ones])


def answerability(prediction: str, reference: str) -> float:
    """A kind of word that neither question has is left out, and the others share its weight."""
    sides = [[t for t in tokenize(x) if any(map(str.isalnum, t))] for x in (prediction, reference)]
    # A capital on either side makes a name, so that a lower-cased prediction loses nothing.
    names = {token.lower() for tokens in sides for token in tokens[1:] if token[0].isupper()}

    def kind(word: str) -> str:
        if word in STOP_WORDS:
            return "type" if word in _TYPES else "function"
        return "name" if word in names else "content"

    ours, theirs = (Counter(token.lower() for token in tokens) for tokens in sides)
    predicted, wanted, shared = (
        Counter(map(kind, c.elements())) for c in (ours, theirs, ours & theirs)
    )
    if not shared:
        return 0.0
    total = sum(WEIGHTS[each] for each in predicted + wanted)
    precision, recall = (
        sum(WEIGHTS[each] * shared[each] / side[each] for each in shared) / total
        for side in (predicted, wanted)
    )
    return 2 * precision * recall / (precision + recall)
