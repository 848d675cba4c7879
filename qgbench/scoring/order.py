"""Signs that predictions without ids aren't in their references' order."""

from collections.abc import Iterator, Sequence
from operator import and_

import numpy as np

from qgbench.metrics.inclusion import STOP_WORDS

Words = Sequence[set[str]]
_FEW = 100  # below this many rows, each is compared with every other


def order_warnings(predictions: Sequence[str], references: Sequence[str]) -> Iterator[str]:
    predicted, gold = (
        [set(text.lower().split()) for text in side] for side in (predictions, references)
    )
    own = _overlap(predicted, gold)
    shifts = list(_shifts(predicted, gold, own))
    if len(gold) < _FEW:
        line = int(_few_are_shuffled(predicted, gold))
    else:
        line = 0 if shifts else _shuffled_from(predicted, gold, own)
    if line:
        yield (
            f"From about line {line:,}, the predictions seem to be out of order: they fit their "
            "own rows no better than other rows. Were they sorted or shuffled? Restore the order, "
            "or give them ids."
        )
    else:
        yield from shifts


def _overlap(left: Words, right: Words) -> np.ndarray:
    shared = np.fromiter(map(len, map(and_, left, right)), float)
    sizes = sum(np.fromiter(map(len, side), float, len(shared)) for side in (left, right))
    return np.asarray(shared / np.maximum(sizes, 1))


def _shifts(predicted: Words, gold: Words, own: np.ndarray) -> Iterator[str]:
    """Looks for a line from which on the predictions share more words with a neighbouring row."""
    for side, neighbour, base in (
        ("next", _overlap(predicted, gold[1:]), own[:-1]),
        ("previous", _overlap(predicted[1:], gold), own[1:]),
    ):
        if len(base) < 2:
            return
        gains = (neighbour - base)[::-1]
        evidence = (gains.cumsum() / np.sqrt((gains**2).cumsum() + 1e-9))[::-1]
        plain = neighbour.mean() > 1.5 * base.mean() + 0.05
        if plain or evidence.max() > 5:
            line = 1 if plain else int(gains.cumsum()[::-1].argmax()) + 1
            yield (
                f"From about line {line:,}, the predictions fit neighbouring rows better than "
                f"their own: each is closer to the {side} row. Look for a lost or an extra line."
            )


def _few_are_shuffled(predicted: Words, gold: Words) -> bool:
    """Most have a far better match elsewhere: not all the same one, and not all their neighbour."""
    predicted, gold = ([words - STOP_WORDS - {"?"} for words in side] for side in (predicted, gold))
    every = np.array([_overlap([words] * len(gold), gold) for words in predicted])
    moved = np.flatnonzero(every.max(1) > 2 * every.diagonal() + 0.1)
    shifted = max(
        (every.diagonal(k) == every.max(1)[k < 0 : len(gold) - (k > 0)]).sum() for k in (1, -1)
    )
    return len(set(every.argmax(1)[moved])) >= max(2, len(gold) / 2) and shifted <= len(gold) / 2


def _shuffled_from(predicted: Words, gold: Words, own: np.ndarray) -> int:
    """The first line of a stretch that is out of order, or 0."""
    size = len(gold)
    # Rows a little way off share a topic, so a shuffle within batches fits them as well as its own.
    gains = own - _overlap(predicted, [*gold[5:], *gold[:5]])
    for rows in np.array_split(np.arange(size), max(1, size // 400)):
        varied = len({frozenset(predicted[row]) for row in rows}) > len(rows) / 2
        if (
            varied
            and gains[rows].sum() < 3 * np.sqrt((gains[rows] ** 2).sum())
            and gains[rows].mean() < 0.02
        ):
            return int(rows[0]) + 1
    return 0
