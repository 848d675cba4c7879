"""The leaderboard's ranking of systems that choose their own answers, and their pages."""

from collections.abc import Iterator, Sequence

from qgbench.leaderboard.board import System
from qgbench.leaderboard.entries import SET_METRICS
from qgbench.leaderboard.samples import Sample
from qgbench.reports.entry_page import opening_parts
from qgbench.reports.ranking_tables import linked, rank_cells, systems_table
from qgbench.reports.score_tables import heading, labels, shown, trivial_note, with_interval
from qgbench.reports.tables import Block, Heading, LowestFirst, Table
from qgbench.reports.web import Part
from qgbench.scoring.protocols import SETS_MEANING
from qgbench.scoring.significance import LEVEL
from qgbench.store.entry import Entry
from qgbench.store.signature import SETS


def set_ranking(task: str, systems: Sequence[System]) -> Iterator[Block]:
    """Rank the systems, with an interval for the ranked score alone. Their pages have all."""
    first = systems[0].scores
    yield SETS_MEANING
    sentences = [heading(first)]
    if subset := first.subset:
        sentences.append(
            f"The paragraphs are those that --sample {subset.rows} draws from the {subset.of:,}."
        )
    sentences.append(
        "A system's rank is one more than the number of systems that beat it in QAAligned F1 at "
        f"p < {LEVEL}, and = marks a shared rank."
    )
    yield " ".join(sentences)
    rank_cell = rank_cells(systems, SETS)
    ranked, *others = SET_METRICS
    rows = []
    for system in systems:
        scores = system.scores.protocols[SETS]
        cells = [with_interval(scores, ranked), *(shown(scores, key) for key in others)]
        rows.append([linked(system), rank_cell[system.name], *cells])
    yield Table(["system", LowestFirst("rank"), *labels(SET_METRICS)], rows)
    notes = [f"† {each.name}: {each.scores.overlap}." for each in systems if each.scores.overlap]
    yield "\n".join([*trivial_note(first), *notes, first.protocols[SETS].signature])
    yield Heading(f"{task}, the systems", 3)
    yield systems_table(systems)


def set_entry_parts(system: System, entry: Entry, samples: Sequence[Sample]) -> Iterator[Part]:
    yield from opening_parts(system, entry)
    if samples:
        yield Heading("Sample pairs", 2)
        rows = [[each.id, each.prediction, each.answer or ""] for each in samples]
        yield Table(["paragraph of the row", "question", "answer"], rows, 3)
