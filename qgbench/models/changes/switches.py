"""The two papers' ideas, each as a change to a row."""

from dataclasses import replace

from qgbench.annotate.masking import MASK
from qgbench.models.changes.words import Word, Words


def mask_answer(words: Words) -> Words:
    """Answer separation: a mask takes the answer's place, and the answer is only given apart."""
    return replace(words, inside=[Word(MASK, is_symbol=True)])
