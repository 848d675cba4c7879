"""A data set's systems as tables: their ranking, what they are, and what others report."""

from collections.abc import Iterator, Sequence

from qgbench.leaderboard.board import System, ordered, ranks
from qgbench.leaderboard.entries import RANKED_METRICS
from qgbench.reports.score_tables import (
    labels,
    number,
    p_text,
    resampled_units,
    shown,
    with_interval,
)
from qgbench.reports.tables import Block, Cell, Heading, LowestFirst, Table
from qgbench.scoring.bundled import Published
from qgbench.scoring.significance import LEVEL
from qgbench.store.entry import Entry
from qgbench.store.signature import SETS

# The scores that follow the ranked ones, by their headings.
_DIAGNOSTICS = {
    "length ratio": "length_ratio",
    LowestFirst("inclusion"): "inclusion",
    "recall": "same_interrogative",
}


def ranking(
    systems: Sequence[System], published: Sequence[Published], protocol: str
) -> Iterator[Block]:
    """Rank the systems under one protocol, among the figures that others report under it."""
    systems = ordered(systems, protocol)
    names = {system.name for system in systems}
    published = [figure for figure in published if figure.protocol == protocol]
    authors = {figure.entry: figure for figure in published if figure.entry in names}
    quoted = [figure for figure in published if figure.entry not in names]

    rank_cell = rank_cells(systems, protocol)
    rows = []
    for system in systems:
        row = [linked(system), rank_cell[system.name], *_score_cells(system, protocol)]
        if authors:
            figure = authors.get(system.name)
            row.insert(3, Cell(number(figure.bleu4), note=figure.source) if figure else "-")
        rows.append((system.mean(protocol), row))
    for figure in quoted:
        row = [Cell(f"{figure.system} (quoted)", note=figure.source), "-"]
        row += [*map(number, figure.values().values()), *("-" for _ in _DIAGNOSTICS)]
        if authors:
            row.insert(3, "-")
        rows.append((figure.bleu4, row))

    header = ["system", LowestFirst("rank"), *labels(RANKED_METRICS), *_DIAGNOSTICS]
    if authors:
        header.insert(3, "its authors' BLEU-4")
    yield Table(header, [row for _, row in sorted(rows, key=lambda pair: -pair[0])])
    notes = [f"† {each.name}: {each.scores.overlap}." for each in systems if each.scores.overlap]
    for source in dict.fromkeys(figure.source for figure in published):
        reported = ", ".join(figure.system for figure in published if figure.source == source)
        notes.append(f"Quoted, not scored here: {reported} ({source}).")
    cleanest = min(systems, key=lambda system: bool(system.scores.signature.residue))
    yield "\n".join([*notes, cleanest.scores.protocols[protocol].signature])


def how_to_read(systems: Sequence[System]) -> str:
    units = next(filter(None, (resampled_units(each.scores) for each in systems)), "articles")
    return (
        f"A system's rank is one more than the number of systems that beat it in BLEU-4 at p < "
        f"{LEVEL}, and = marks a shared rank. Tests and the 95% intervals in brackets resample "
        f"{units}, and ± is the standard deviation between seeds. With one seed on a side, a test "
        "covers the two files and not the two methods. Inclusion is the percentage of questions "
        "that give away all or part of their answer, and recall the percentage that have their "
        "gold question's interrogative word."
    )


def systems_table(systems: Sequence[System]) -> Table:
    """Say what each system is, and how to redo it."""
    rows = [
        [
            linked(system),
            system.first.description,
            *facts(system.first).values(),
            Cell(system.first.command or rescoring_command(system.first), is_code=True),
            str(len(system.entries)),
        ]
        for system in systems
    ]
    header = ["system", "description", *facts(systems[0].first), "command", "seeds"]
    return Table(header, rows, len(header) - 1)


def unplaced_figures(data: str, figures: Sequence[Published]) -> Iterator[Block]:
    """Give published figures that belong in no ranking."""
    if not figures:
        return
    rows = [
        [figure.system, figure.protocol, figure.source, *map(number, figure.values().values())]
        for figure in figures
    ]
    yield Heading(f"Published for {data}", 3)
    yield "These are quoted, not scored here, and their protocol or their data fits no ranking."
    yield Table(["system", "protocol", "source", *labels(RANKED_METRICS)], rows, 3)


def facts(entry: Entry) -> dict[str, str]:
    """Give what an entry says of its training, by heading."""
    # A run's record is complete, so there a gap means that there is none.
    gap = "none" if entry.run else "not stated"
    return {
        "budget": entry.budget or gap,
        "initial weights": entry.initial_weights or gap,
        "training data": entry.training_data or gap,
        "training time": entry.training_time or gap,
    }


def rescoring_command(entry: Entry) -> str:
    protocol = SETS if entry.holds_sets else "all"
    return f"qgbench score leaderboard/{entry.task}/{entry.name} --protocol {protocol} --intervals"


def linked(system: System, folder: str = "") -> Cell:
    """Give a system's name as a link to its page. `folder` leads to that of its data set."""
    return Cell(system.label, address=f"{folder}{system.first.name}/index.html")


def _score_cells(system: System, protocol: str) -> list[str]:
    scores = system.scores.protocols[protocol]
    # The ranked score alone has its interval here, to keep the table narrow. Its page has all.
    cells = [with_interval(scores, "bleu4")]
    cells += [shown(scores, key) if key in scores.means else "-" for key in RANKED_METRICS[1:]]
    return cells + [number(scores.means.get(key)) for key in _DIAGNOSTICS.values()]


def rank_cells(systems: Sequence[System], protocol: str) -> dict[str, Cell]:
    """Give each system's rank by its name, with the tests behind it."""
    unranked = Cell("-", note="It is from an earlier version, and must be scored again.")
    cells = {system.name: unranked for system in systems}
    systems = [system for system in systems if not system.is_outdated]
    places = ranks(systems, protocol)
    for system, place in zip(systems, places, strict=True):
        rank = f"{place}=" if places.count(place) > 1 else str(place)
        cells[system.name] = Cell(rank, note=_why_this_rank(system, systems, protocol))
    return cells


def _why_this_rank(system: System, systems: Sequence[System], protocol: str) -> str:
    """Give the tests against the systems above this one."""
    above = [other for other in systems if other.mean(protocol) > system.mean(protocol)]
    if not above:
        return f"No system has a higher {system.scores.outputs[system.ranked_by].label}."
    lines = []
    for other in reversed(above):
        verdict = "Beaten by" if other.beats(system, protocol) else "Not told apart from"
        lines.append(f"{verdict} {other.name}, {p_text(system.p_value(other, protocol))}")
    # Far above, all tests say the same.
    last_tie = max((at for at, line in enumerate(lines) if line.startswith("Not")), default=-1)
    rest = len(lines) - last_tie - 3
    return "\n".join(lines if rest < 1 else [*lines[:-rest], f"Beaten by {rest} more"])
