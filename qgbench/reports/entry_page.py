"""The page of one leaderboard entry: how to redo it, what it is, and what it scores and asks."""

import json
from collections.abc import Iterator, Sequence

from qgbench.base.errors import counted
from qgbench.data.recipes import is_bundled, load_recipe
from qgbench.leaderboard.board import Board, System, ordered
from qgbench.leaderboard.entries import RANKED_METRICS
from qgbench.leaderboard.samples import Sample
from qgbench.reports.ranking_tables import facts, linked, rescoring_command
from qgbench.reports.score_tables import (
    diagnostic_tables,
    footnotes,
    heading,
    labels,
    marks,
    number,
    p_text,
    scores_table,
    shown,
)
from qgbench.reports.tables import Block, Cell, Heading, Table
from qgbench.reports.web import Command, Links, Part
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.store.entry import Entry
from qgbench.store.run import FinishedRun


def entry_parts(
    board: Board, system: System, entry: Entry, samples: Sequence[Sample]
) -> Iterator[Part]:
    """Lay out the page. The scores are those of the entry's system, over all its seeds."""
    yield from opening_parts(system, entry)
    yield from _authors_figures(board, system)
    yield from _seeds(system)
    yield Heading("By question type, and answer inclusion", 3)
    yield from _by_question_type(system)
    yield from diagnostic_tables(system.scores)
    others = [other for other in board.systems[entry.data] if other is not system]
    others = [other for other in others if not other.is_outdated]
    if others and not system.is_outdated:
        yield Heading("Against the other systems", 3)
        yield {protocol: [_against(system, others, protocol)] for protocol in PROTOCOLS}

    yield from _samples(samples)
    if run := entry.run_record():
        yield Heading("Settings", 2)
        rows = [
            [name, Cell(json.dumps(value), is_code=True)] for name, value in run.settings.items()
        ]
        yield Table(["setting", "value"], rows, 2)


def opening_parts(system: System, entry: Entry) -> Iterator[Part]:
    """Lay out what every entry's page starts with: its commands, its facts and its scores."""
    yield Links({"All data sets": "../../index.html", entry.task: "../index.html"})
    yield entry.description
    if entry.command:
        yield "To make its predictions again:"
        yield Command(entry.command)
    yield "To score its predictions again, from the folder that holds the leaderboard:"
    yield Command(rescoring_command(entry))

    run = entry.run_record()
    yield Heading("The system", 2)
    yield Table(["fact", "value"], list(_facts(system, entry, run)), 2)
    yield from _data_notes(entry, run)

    yield Heading("Scores", 2)
    yield heading(system.scores)
    yield scores_table(system.scores)
    yield from footnotes(system.scores)


def _facts(system: System, entry: Entry, run: FinishedRun | None) -> Iterator[list[str]]:
    yield from ([name, value] for name, value in facts(entry).items())
    yield ["test data", f"{entry.data}, with the fingerprint {entry.fingerprint}"]
    if run:
        machine = run.hardware
        processes = f"{machine.processes} × {machine.device}"
        yield [
            "hardware",
            f"{processes}, {counted(machine.threads, 'thread')}, {machine.precision}",
        ]
        yield ["parameters", f"{run.parameters:,}"]
        yield ["seed", f"{run.seed}, of {counted(len(system.entries), 'seed')} in all"]
        yield ["versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())]
    if address := entry.address:
        yield ["credit", address.credit]
        yield ["predictions", Cell(address.url, is_code=True)]
        yield ["their SHA-256", Cell(address.sha256, is_code=True)]
        yield ["their licence", address.licence]


def _data_notes(entry: Entry, run: FinishedRun | None) -> Iterator[str]:
    yield from about_data(entry.data)
    sources = run.data.sources.values() if run else ()
    unofficial = [each.file for files in sources for each in files if each.official is False]
    if unofficial:
        yield (
            f"Its data was prepared from a copy of {', '.join(unofficial)} that doesn't have the "
            "official checksum, such as a reconstruction. The test split's fingerprint is the "
            "standard one, but the ids and answer offsets of training rows may differ."
        )


def about_data(data: str) -> list[str]:
    """Describe a bundled data set, with the traps that its recipe warns of."""
    if not is_bundled(data):
        return []
    recipe = load_recipe(data)
    return [" ".join([f"{recipe.description}.", *recipe.notes])]


def _authors_figures(board: Board, system: System) -> Iterator[Table]:
    rows = []
    for figure in board.published:
        ours = system.scores.protocols.get(figure.protocol)
        if ours and (figure.data, figure.entry) == (system.first.data, system.name):
            values = figure.values()
            pairs = (f"{number(values[key])} / {number(ours.means.get(key))}" for key in values)
            rows.append([figure.source, figure.protocol, *pairs])
    if rows:
        yield Table(["its authors' figure / ours", "protocol", *labels(RANKED_METRICS)], rows, 2)


def _seeds(system: System) -> Iterator[Table]:
    if len(system.entries) > 1:
        rows = [
            [
                Cell(entry.name, address=f"../{entry.name}/index.html"),
                *(number(entry.figures.protocols["row"].get(key)) for key in RANKED_METRICS),
            ]
            for entry in system.entries
        ]
        yield Table([f"seed (row){marks(system.scores)}", *labels(RANKED_METRICS)], rows)


def _by_question_type(system: System) -> Iterator[Table]:
    rows = [
        [name, f"{part.get('rows', 0):,.0f}", *(number(part.get(key)) for key in RANKED_METRICS)]
        for name, part in system.scores.breakdowns.get("question-type", {}).items()
    ]
    if rows:
        header = [f"question type (row){marks(system.scores)}", "rows", *labels(RANKED_METRICS)]
        yield Table(header, rows)


def _against(system: System, others: Sequence[System], protocol: str) -> Table:
    rows = [
        [
            linked(other, "../"),
            shown(other.scores.protocols[protocol], "bleu4"),
            f"{system.mean(protocol) - other.mean(protocol):+.2f}",
            p_text(system.p_value(other, protocol)),
        ]
        for other in ordered(others, protocol)
    ]
    return Table(["system", "BLEU-4", f"lead of {system.label}", "test"], rows)


def _samples(samples: Sequence[Sample]) -> Iterator[Block]:
    yield Heading("Sample questions", 2)
    if any(sample.gold for sample in samples):
        rows = [[each.id, each.answer or "", each.gold or "", each.prediction] for each in samples]
        yield Table(["id", "answer", "gold question", "prediction"], rows, 4)
        return
    if samples:
        yield Table(["id", "prediction"], [[each.id, each.prediction] for each in samples], 2)
    others = "the gold questions" if samples else "these predictions or the gold questions"
    yield (
        f"The leaderboard holds no copy of {others}, which are others' work. The command qgbench "
        "leaderboard build --site FOLDER writes these pages with the two side by side."
    )
