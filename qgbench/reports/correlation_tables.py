"""Metrics' agreement with people, as a table for each rating."""

from collections.abc import Iterator
from typing import Any

from qgbench.base.errors import counted
from qgbench.metrics.registry import output
from qgbench.reports.tables import Block, Table, with_best
from qgbench.studies.coefficients import NAMES
from qgbench.studies.correlate import Correlations


def correlation_blocks(found: Correlations) -> Iterator[Block]:
    sizes = f"{counted(found.questions, 'question')} on {counted(found.passages, 'passage')}"
    yield f"{sizes}. Brackets hold 95% intervals, from resampling passages."
    for unit, table in [("question", found.correlations), ("system", found.system_correlations)]:
        for rating in next(iter(table.values()), ()):
            figures = [each[rating] for each in table.values()]
            columns = [
                with_best([_cell(f, n) for f in figures], [f[n] for f in figures]) for n in NAMES
            ]
            rows = zip((output(key).label for key in table), *columns, strict=True)
            yield Table([f"{rating}, per {unit}", *map(str.title, NAMES)], list(rows))
    yield found.signature


def _cell(figures: dict[str, Any], name: str) -> str:
    bounds = " [{:.2f}, {:.2f}]".format(*b) if (b := figures["intervals"].get(name)) else ""
    return "-" if figures[name] is None else f"{figures[name]:.3f}{bounds}"
