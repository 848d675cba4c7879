"""What the raters' sheets come to: the majority's choices, their agreement, and a sign test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from qgbench.scoring.significance import sign_test
from qgbench.store.study_key import Key
from qgbench.studies.sheets import CRITERIA, Ratings


@dataclass(frozen=True)
class Verdict:
    """Wins and losses are the first system's. Agreement needs an item with two ratings."""

    wins: int
    ties: int
    losses: int
    unrated: int
    p: float
    agreement: float | None
    kappa: float | None


def verdicts(key: Key, sheets: Sequence[Ratings]) -> dict[str, Verdict]:
    """Overall, a rater prefers the system that they chose more often, if they rated all three."""

    def votes(item: str, criteria: Sequence[str]) -> Counter[int]:
        rated = [[sheet.get((item, name)) for name in criteria] for sheet in sheets]
        sums = (sum(filter(None, choices)) for choices in rated if None not in choices)
        return Counter((total > 0) - (total < 0) for total in sums)

    parts = {name: (name,) for name in CRITERIA} | {"overall": CRITERIA}
    return {name: _verdict([votes(item, c) for item in key.items]) for name, c in parts.items()}


def _verdict(items: Sequence[Counter[int]]) -> Verdict:
    # With no choice above half of the votes, the item is a tie.
    majorities = Counter(
        next((choice for choice, count in votes.items() if 2 * count > votes.total()), 0)
        for votes in items
        if votes
    )
    wins, ties, losses = majorities[1], majorities[0], majorities[-1]
    unrated = len(items) - majorities.total()
    return Verdict(wins, ties, losses, unrated, sign_test(wins, losses), *_agreement(items))


def _agreement(items: Sequence[Counter[int]]) -> tuple[float | None, float | None]:
    """The percentage of pairs of raters that agree, and Fleiss's kappa (1971)."""
    if not (shared := [votes for votes in items if votes.total() > 1]):
        return None, None
    observed = fmean(
        sum(n * (n - 1) for n in votes.values()) / (votes.total() * (votes.total() - 1))
        for votes in shared
    )
    everything = sum(shared, Counter[int]())
    chance = sum((n / everything.total()) ** 2 for n in everything.values())
    return 100 * observed, (observed - chance) / (1 - chance) if chance < 1 else None
