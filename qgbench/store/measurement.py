"""The figures of an experiment that fills one of a paper's tables without leaderboard entries."""

from dataclasses import dataclass

from qgbench.store.format import Format

MEASUREMENT = Format("Delete it, and measure again with `qgbench reproduce --train`.")


@dataclass(frozen=True)
class Measurement:
    method: str  # what ran, on which data and hardware
    rows: dict[str, list[float]]  # by the paper's name for the row, then by column
