"""Whether our figures bear out a paper's claims."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from qgbench.papers.paper import Claim, PaperTable
from qgbench.papers.results import NOT_RUN, Figures, FilledTable
from qgbench.scoring.significance import LEVEL, Estimate

Pair = tuple[float, float]  # of the side said to be better, then of the other


@dataclass(frozen=True)
class Verdict:
    claim: str
    published: Pair | None
    verdict: str
    preset: str | None = None
    ours: Pair | None = None
    p: float | None = None


def judge(claim: Claim, filled: FilledTable, tables: Mapping[str, FilledTable]) -> Verdict:
    """Judge a claim about the table `filled`. `tables` has all of the paper's, by name."""
    if claim.gap_above:
        return _judge_gaps(claim, filled, tables[claim.gap_above])
    better_row = filled.table.row(claim.better)
    untested = Verdict(claim.text, _published(claim, filled.table), better_row.reason or NOT_RUN)
    if filled.table.row(claim.worse).reason:
        return _judge_against_published(claim, filled, untested)
    pairs = _pairs(claim, filled)
    if not pairs:
        return untested
    preset, (better, worse) = next(iter(pairs.items()))
    ours = _values(claim, better, worse)
    judged = replace(untested, preset=preset if better.system else None, ours=ours)
    if not (better.system and worse.system and filled.table.protocol):
        return replace(judged, verdict=_without_test(claim, ours))
    p = better.system.scores.p_value(worse.system.scores, filled.table.protocol, claim.column)
    seeds = min(len(better.system.entries), len(worse.system.entries))
    return replace(judged, p=p, verdict=_after_test(claim, ours, p, seeds))


def _judge_against_published(claim: Claim, filled: FilledTable, untested: Verdict) -> Verdict:
    """The other side has only its published figure, which is taken as exact."""
    found = filled.ours[claim.better]
    if not (found and found[0].system and untested.published and filled.table.protocol):
        return untested
    estimate = found[0].system.scores.estimate(filled.table.protocol, claim.column)
    figure = untested.published[1]
    exact = Estimate([figure], [[0.0] * len(estimate.shifts[0])])
    ours = (estimate.mean, figure)
    p = estimate.p_value(exact)
    verdict = _after_test(claim, ours, p, len(estimate.values))
    return replace(untested, preset=found[0].preset, ours=ours, p=p, verdict=verdict)


def _judge_gaps(claim: Claim, wider: FilledTable, narrower: FilledTable) -> Verdict:
    """Compare the two rows' gap in one table with their gap in another."""
    published = (_gap(_published(claim, wider.table)), _gap(_published(claim, narrower.table)))
    here = _pairs(claim, wider)
    there = _pairs(claim, narrower)
    if not (here and there):
        return Verdict(claim.text, published, NOT_RUN)
    shared = [preset for preset in here if preset in there]
    presets = (shared[0], shared[0]) if shared else (next(iter(here)), next(iter(there)))
    ours = (_gap(_values(claim, *here[presets[0]])), _gap(_values(claim, *there[presets[1]])))
    named = " / ".join(dict.fromkeys(presets))
    return Verdict(claim.text, published, _without_test(claim, ours), named, ours)


def _pairs(claim: Claim, filled: FilledTable) -> dict[str, tuple[Figures, Figures]]:
    """Both rows' figures at each preset that both have, since only equal budgets compare."""
    worse = {figures.preset: figures for figures in filled.ours[claim.worse]}
    return {
        better.preset: (better, worse[better.preset])
        for better in filled.ours[claim.better]
        if better.preset in worse
    }


def _values(claim: Claim, better: Figures, worse: Figures) -> Pair:
    first = better.values[claim.column]
    second = worse.values[claim.column]
    assert first is not None and second is not None
    return first, second


def _published(claim: Claim, table: PaperTable) -> Pair | None:
    if claim.column not in table.columns:
        return claim.published
    column = table.columns.index(claim.column)
    better = table.row(claim.better).published
    worse = table.row(claim.worse).published
    return (better[column], worse[column]) if better and worse else None


def _gap(pair: Pair | None) -> float:
    assert pair
    return pair[0] - pair[1]


def _is_as_claimed(claim: Claim, ours: Pair) -> bool:
    return _gap(ours) < 0 if claim.lower else _gap(ours) > 0


def _without_test(claim: Claim, ours: Pair) -> str:
    return "holds, with no test" if _is_as_claimed(claim, ours) else "fails, with no test"


def _after_test(claim: Claim, ours: Pair, p: float, seeds: int) -> str:
    if p >= LEVEL:
        return "no clear difference"
    verdict = "holds" if _is_as_claimed(claim, ours) else "reversed"
    return verdict if seeds > 1 else f"{verdict} for this seed"
