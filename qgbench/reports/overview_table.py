"""Systems by data sets."""

from qgbench.leaderboard.overview import Overview
from qgbench.metrics.registry import output
from qgbench.reports.score_tables import marks
from qgbench.reports.tables import Block, Table, with_best
from qgbench.scoring.result import Scores


def overview_blocks(found: Overview, protocol: str, key: str) -> list[Block]:
    """Lay out one score, with a line for each system and a column for each data set."""
    data_sets = sorted({data for row in found.values() for data in row})
    columns = []
    for data in data_sets:
        cells = [row.get(data) for row in found.values()]
        texts = [_text(scores, protocol, key) if scores else "-" for scores in cells]
        # A score on part of a split can't be the best of those on the whole.
        values = [s.estimate(protocol, key).mean if s and not s.subset else None for s in cells]
        columns.append(with_best(texts, values, output(key).better))

    every = [scores for row in found.values() for scores in row.values()]
    notes = [f"{output(key).label} under {protocol}."]
    if any(scores.overlap for scores in every):
        notes.append("† It may have seen that test split.")
    if any(scores.subset for scores in every):
        notes.append("‡ On part of that split.")
    rows = list(zip(found, *columns, strict=True))
    return [Table(["system (trained on)", *data_sets], rows), " ".join(notes)]


def _text(scores: Scores, protocol: str, key: str) -> str:
    estimate = scores.estimate(protocol, key)
    spread = "" if estimate.std is None else f" ± {estimate.std:.2f}"
    return f"{estimate.mean:.2f}{spread}{marks(scores)}"
