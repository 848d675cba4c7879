"""Metrics' agreement with people, as a table for each rating."""

from collections.abc import Iterator, Mapping
from typing import Any

from qgbench.base.errors import counted
from qgbench.metrics.registry import output
from qgbench.reports.tables import Block, Table, with_best
from qgbench.studies.coefficients import NAMES
from qgbench.studies.correlate import Correlations


def correlation_blocks(found: Correlations) -> Iterator[Block]:
    """Lay out all that `qgbench correlate` prints."""
    sizes = f"{counted(found.questions, 'question')} on {counted(found.passages, 'passage')}"
    yield f"{sizes}. Brackets hold 95% intervals, from resampling passages."
    yield from _tables(found.correlations, "question")
    yield from _tables(found.system_correlations, "system")
    yield found.signature


def _tables(by_score: Mapping[str, Mapping[str, Any]], unit: str) -> Iterator[Table]:
    """Give a table for each rating, with a row for each score and a column for each coefficient."""
    ratings = next(iter(by_score.values()), {})
    for rating in ratings:
        figures = [by_rating[rating] for by_rating in by_score.values()]
        columns = [[output(key).label for key in by_score]]
        for name in NAMES:
            cells = [_cell(each, name) for each in figures]
            columns.append(with_best(cells, [each[name] for each in figures]))
        header = [f"{rating}, per {unit}", *(name.title() for name in NAMES)]
        yield Table(header, list(zip(*columns, strict=True)))


def _cell(figures: Mapping[str, Any], name: str) -> str:
    if figures[name] is None:
        return "-"
    if name not in figures["intervals"]:
        return f"{figures[name]:.3f}"
    low, high = figures["intervals"][name]
    return f"{figures[name]:.3f} [{low:.2f}, {high:.2f}]"
