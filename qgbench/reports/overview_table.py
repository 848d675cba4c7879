"""Systems by data sets."""

from typing import Any

from qgbench.leaderboard.overview import Overview
from qgbench.metrics.registry import output
from qgbench.reports.tables import Block, Table, with_best


def overview_blocks(found: Overview, protocol: str, key: str) -> list[Block]:
    names, columns = sorted({data for row in found.values() for data in row}), []
    sign = {"higher": 1, "lower": -1, None: 0}[output(key).better]
    for data in names:
        cells = [row.get(data) for row in found.values()]
        columns.append(
            with_best(list(map(_text, cells)), [sign * c["mean"] if c else None for c in cells])
        )
    marked = any(cell["marked"] for row in found.values() for cell in row.values())
    return [
        Table(["system (trained on)", *names], list(zip(found, *columns, strict=True))),
        f"{output(key).label} under {protocol}." + " † It may have seen that test split." * marked,
    ]


def _text(cell: dict[str, Any] | None) -> str:
    if not cell:
        return "-"
    spread = "" if cell["std"] is None else f" ± {cell['std']:.2f}"
    return f"{cell['mean']:.2f}{spread}" + " †" * bool(cell["marked"])
