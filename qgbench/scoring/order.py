"""Evidence that predictions don't stand beside their own rows.

A weak system fits its own rows badly too, so a bad fit is never enough: the predictions must fit
other rows well.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from qgbench.metrics.metric import Array
from qgbench.text.stop_words import STOP_WORDS

Words = Sequence[set[str]]

_STRETCH = 400  # rows that are judged together
_FEW = 100  # below this many rows, a mean fit says too little to rule a shuffle out
_CLOSE = 0.4  # the similarity from which a prediction is taken to ask what a reference asks


def misplacement(
    predictions: Sequence[str], references: Sequence[str], passages: Sequence[str] | None
) -> str | None:
    """Say how tokenised predictions are shifted or out of order, if they are."""
    predicted = [set(text.split()) for text in predictions]
    gold = [set(text.split()) for text in references]
    own = _overlaps(predicted, gold)
    return _shift(predicted, gold, own) or _shuffle(predicted, gold, own, passages)


def _overlaps(left: Words, right: Words) -> Array:
    """Give the share of words that each pair has in common, from 0 to 0.5."""
    pairs = zip(left, right, strict=False)
    return np.array([len(one & other) / (len(one) + len(other) or 1) for one, other in pairs])


def _shift(predicted: Words, gold: Words, own: Array) -> str | None:
    """Look for a stretch in which the predictions share more words with a neighbouring row."""
    sides = {
        "next": (_overlaps(predicted, gold[1:]), own[:-1]),
        "previous": (_overlaps(predicted[1:], gold), own[1:]),
    }
    for side, (neighbouring, fits) in sides.items():
        gains = neighbouring - fits
        # A shift may end before the file does, where an extra line makes up for a lost one.
        running = np.concatenate([[0], gains.cumsum()])
        end = max(1, int((running - np.minimum.accumulate(running)).argmax()))
        # From each line to that end: the total gain, and that in units of its own noise.
        totals = running[end] - running[:end]
        evidence = totals / np.sqrt((gains[:end] ** 2)[::-1].cumsum()[::-1] + 1e-9)
        throughout = neighbouring.mean() > 1.5 * fits.mean() + 0.1 and (gains > 0).mean() > 0.7
        if throughout or evidence.max() > 5:
            line = 1 if throughout else int(totals.argmax()) + 1
            return (
                f"From about line {line:,}, the predictions are shifted: they fit neighbouring "
                f"rows better than their own, and each is closer to the {side} row. Look for a "
                "lost or an extra line."
            )
    return None


def _shuffle(
    predicted: Words, gold: Words, own: Array, passages: Sequence[str] | None
) -> str | None:
    """Look for a stretch whose predictions ask what other rows ask, and not what their own do."""
    size = len(gold)
    # Rows a little way off share a topic, so a shuffle within batches fits them as well as its own.
    gains = own - _overlaps(predicted, [*gold[5:], *gold[:5]])
    index = None
    for rows in np.array_split(np.arange(size), max(1, size // _STRETCH)):
        noise = np.sqrt((gains[rows] ** 2).sum())
        if size >= _FEW and (gains[rows].mean() >= 0.02 or gains[rows].sum() > 5 * noise):
            continue
        index = index or _Index(predicted, gold)
        if _belong_elsewhere(rows.tolist(), index, passages):
            return (
                f"From about line {rows[0] + 1:,}, the predictions are out of order: they fit "
                "other rows, and not their own. Were they sorted or shuffled? Restore the order, "
                "or give each the id of its row."
            )
    return None


class _Index:
    """Finds the references that share a prediction's rare words."""

    def __init__(self, predicted: Words, gold: Words) -> None:
        self._predicted = predicted
        self._gold = gold
        # A word that a system repeats everywhere says no more than one that all references have.
        frequencies = Counter(word for words in gold for word in words)
        frequencies |= Counter(word for words in predicted for word in words)
        self._rarity = {
            word: 0.0 if word in STOP_WORDS else math.log(len(gold) / frequency)
            for word, frequency in frequencies.items()
        }
        self._lengths = np.array([self._length(words) for words in gold])
        rows_by_word: dict[str, list[int]] = {}
        for row, words in enumerate(gold):
            for word in words:
                rows_by_word.setdefault(word, []).append(row)
        self._rows = {word: np.array(rows) for word, rows in rows_by_word.items()}

    def similarities(self, row: int) -> Array:
        """Give the cosine of a prediction with every reference."""
        words = self._predicted[row]
        shared = np.zeros(len(self._lengths))
        for word in sorted(words & self._rows.keys()):
            shared[self._rows[word]] += self._rarity[word] ** 2
        shared /= self._lengths * self._length(words)
        return shared

    def is_beyond_chance(self, row: int, other: int) -> bool:
        """Whether a prediction shares more with a reference than it would with the best of all."""
        shared = self._predicted[row] & self._gold[other]
        return math.fsum(self._rarity[word] for word in shared) > 1.2 * math.log(len(self._gold))

    def _length(self, words: set[str]) -> float:
        return math.sqrt(math.fsum(self._rarity[word] ** 2 for word in words)) or 1.0


def _belong_elsewhere(rows: list[int], index: _Index, passages: Sequence[str] | None) -> bool:
    sample = rows[:: len(rows) // _FEW + 1]
    at_home = 0
    homes_elsewhere = set()
    for row in sample:
        similarities = index.similarities(row)
        best = int(similarities.argmax())
        if similarities[best] < _CLOSE or not index.is_beyond_chance(row, best):
            continue
        same_passage = passages is not None and passages[best] == passages[row]
        if same_passage or similarities[row] > similarities[best] / 2:
            at_home += 1
        else:
            homes_elsewhere.add(best)
    return len(homes_elsewhere) >= max(1 + math.sqrt(len(sample)), 2 * at_home)
