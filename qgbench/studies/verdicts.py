"""What the raters' sheets come to: the majority's choices, their agreement, and a sign test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean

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
    """Give the verdict on each criterion, and on all of them together."""
    criteria_of = {name: (name,) for name in CRITERIA} | {"overall": CRITERIA}
    return {
        name: _verdict([_votes(sheets, item, criteria) for item in key.items])
        for name, criteria in criteria_of.items()
    }


def sign_test(wins: int, losses: int) -> float:
    """Give the exact two-sided p-value of wins against losses."""
    from scipy.stats import binomtest

    return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def _votes(sheets: Sequence[Ratings], item: str, criteria: Sequence[str]) -> Counter[int]:
    """Count the raters who rated all of the criteria, by the system that they chose more often."""
    votes: Counter[int] = Counter()
    for sheet in sheets:
        if all((item, criterion) in sheet for criterion in criteria):
            lead = sum(sheet[item, criterion] for criterion in criteria)
            votes[max(-1, min(lead, 1))] += 1
    return votes


def _verdict(items: Sequence[Counter[int]]) -> Verdict:
    majorities = Counter(_majority(votes) for votes in items if votes)
    agreement, kappa = _agreement(items)
    return Verdict(
        wins=majorities[1],
        ties=majorities[0],
        losses=majorities[-1],
        unrated=len(items) - majorities.total(),
        p=sign_test(majorities[1], majorities[-1]),
        agreement=agreement,
        kappa=kappa,
    )


def _majority(votes: Counter[int]) -> int:
    """Give the choice with over half of the votes. Without one, the item is a tie."""
    ((choice, count),) = votes.most_common(1)
    return choice if 2 * count > votes.total() else 0


def _agreement(items: Sequence[Counter[int]]) -> tuple[float | None, float | None]:
    """Give the percentage of pairs of raters that agree, and Fleiss's kappa (1971)."""
    shared = [votes for votes in items if votes.total() > 1]
    if not shared:
        return None, None
    observed = fmean(
        sum(comb(count, 2) for count in votes.values()) / comb(votes.total(), 2) for votes in shared
    )
    everything = sum(shared, Counter[int]())
    chance = sum((count / everything.total()) ** 2 for count in everything.values())
    kappa = (observed - chance) / (1 - chance) if chance < 1 else None
    return 100 * observed, kappa
