"""A leaderboard's tables, its pages and its pictures, from the stored figures."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, stdev

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import is_bundled, load_recipe
from qgbench.io.files import locked, remove_leftovers, write_text
from qgbench.leaderboard.board import Board, System, ordered, ranks
from qgbench.leaderboard.entries import LOCK, RANKED_METRICS, Entry, Figures, entry_folders
from qgbench.leaderboard.overview import board_results, overview
from qgbench.reports.charts import charts
from qgbench.reports.overview_table import overview_blocks
from qgbench.reports.score_tables import labels, with_interval
from qgbench.reports.tables import Block, Heading, Link, Table, render
from qgbench.reports.web import Part, page
from qgbench.scoring.protocols import PROTOCOLS

log = logging.getLogger(__name__)

_OURS = "<!-- Written by `qgbench leaderboard build`"
# Raise the number whenever the same entries would give other pages.
_GENERATED = f"{_OURS} (layout 3). Changes here will be lost. -->"
_INTRODUCTION = (
    "Every row is scored from its stored predictions, and the command qgbench leaderboard check "
    "scores them again."
)
_READING = (
    "Systems share a rank when the first of them isn't better in BLEU-4 at p < 0.05. Brackets hold "
    "95% bootstrap intervals over test rows, and ± is the standard deviation between seeds. "
    "Inclusion is the percentage of questions that give away all or part of their answer. Recall "
    "is the percentage that have their gold question's interrogative word. Both count every row, "
    "whatever the protocol."
)


def build_board(folder: Path) -> list[Path]:
    from qgbench.reports.ranking_plot import plot_ranking

    if not entry_folders(folder):
        raise QGBenchError(f"{folder} has no entries. Add one, or name another --board.")
    with locked(folder / LOCK):  # or the slower of two could leave the other's entry out
        remove_leftovers(folder, "*")
        files = pages(board := Board(folder))
        if foreign := [
            path for path in files if path.exists() and not _read(path).startswith(_OURS)
        ]:
            raise QGBenchError(
                f"{foreign[0]} wasn't written by qgbench, and would be lost. Move it."
            )
        for path, text in files.items():
            write_text(path, text)
        pictures = {folder / data / "ranking.png": each for data, each in board.systems.items()}
        for path, systems in pictures.items():
            plot_ranking(systems, path)
    return [*files, *pictures]


def stale_pages(folder: Path) -> Iterator[str]:
    files = pages(Board(folder))
    for path, found in ((path, _read(path)) for path in files):
        if found.startswith(_OURS) and not found.startswith(_GENERATED):
            log.warning(
                "%s is another version's, so the pages weren't checked. Build them again.", path
            )
            return
    yield from (str(path) for path, text in files.items() if _read(path) != text)


def pages(board: Board) -> dict[Path, str]:
    results, files = list(board_results(board)), {}
    tables = {
        name: overview_blocks(overview(results, name, "bleu4"), name, "bleu4") for name in PROTOCOLS
    }
    text: list[Block] = [Heading("Leaderboard", 1), _INTRODUCTION, *tables["row"], _READING]
    for data, systems in board.systems.items():
        recipe = load_recipe(data) if is_bundled(data) else None
        about = [" ".join([f"{recipe.description}.", *recipe.notes])] if recipe else []
        rankings = {protocol: list(_ranking(systems, protocol)) for protocol in PROTOCOLS}
        headed = [b for k, v in rankings.items() for b in (Heading(f"{data}, protocol {k}", 3), *v)]
        closing = [*_systems(data, systems), *_quoted(board, [data])]
        text += [Heading(data, 2), *about, *headed, *closing]
        diagnostics = charts([(system.label, system.first.figures) for system in systems])
        back = Link({"All data sets": "../index.html"})
        web: list[Part] = [back, *about, rankings, _READING, *diagnostics, *closing]
        files[f"{data}/index.html"] = page(data, PROTOCOLS, web)
    others = list(_quoted(board, [p.data for p in board.published if p.data not in board.systems]))
    links = Link({data: f"{data}/index.html" for data in board.systems})
    files["README.md"] = render([*text, *others], "markdown")
    files["index.html"] = page("Leaderboard", PROTOCOLS, [_INTRODUCTION, links, tables, *others])
    return {board.folder / name: f"{_GENERATED}\n{body}\n" for name, body in files.items()}


def _quoted(board: Board, data_sets: Sequence[str]) -> Iterator[Block]:
    for data in dict.fromkeys(data_sets):
        rows = [
            [p.system, p.protocol, p.source, *map(_number, (p.bleu4, p.meteor, p.rouge_l))]
            for p in board.published
            if p.data == data
        ]
        if rows:
            yield Heading(f"Published for {data}", 3)
            yield "These are quoted, not scored here. Compare them only under the same protocol."
            yield Table(["system", "protocol", "source", *labels(RANKED_METRICS)], rows, 3)


def _ranking(systems: Sequence[System], protocol: str) -> Iterator[Block]:
    rows, systems = [], ordered(systems, protocol)
    for system, rank in zip(systems, places := ranks(systems, protocol), strict=True):
        scores = [_score(system, protocol, key) for key in (*RANKED_METRICS, "length_ratio")]
        seeds = zip(*(_diagnostics(entry.figures) for entry in system.entries), strict=True)
        rates = ["-" if None in each else f"{fmean(each):.1f}" for each in seeds]
        rows.append([system.label, f"{rank}" + "=" * (places.count(rank) > 1), *scores, *rates])
    header = ["system", "rank", *labels(RANKED_METRICS), "length ratio", "inclusion", "recall"]
    yield Table(header, rows)
    marked = [f"† {s.name}: {s.first.overlap}." for s in systems if s.first.overlap]
    yield "\n".join([*marked, systems[0].first.figures.protocols[protocol].signature])


def _score(system: System, protocol: str, key: str) -> str:
    if len(values := system.values(protocol, key)) > 1:
        return f"{fmean(values):.2f} ± {stdev(values):.2f}"
    if values and key in RANKED_METRICS:
        return with_interval(system.first.figures.protocols[protocol], key)
    return _number(values[0] if values else None)


def _diagnostics(figures: Figures) -> list[float | None]:
    rates, types = figures.answer_inclusion, figures.interrogative_recall.values()
    right, rows = sum((t.recall or 0) * t.support for t in types), sum(t.support for t in types)
    return [rates.complete + rates.partial if rates else None, right / rows if rows else None]


def _systems(data: str, systems: Sequence[System]) -> Iterator[Block]:
    rows = [
        [
            s.label,
            e.description,
            *_stated(e.budget, e.initial_weights),
            *_training(e),
            str(len(s.entries)),
        ]
        for s, e in ((system, system.first) for system in systems)
    ]
    header = [
        "system",
        "description",
        "budget",
        "initial weights",
        "training data",
        "training time",
    ]
    yield Heading(f"{data}, the systems", 3)
    yield Table([*header, "seeds"], rows, 6)


def _training(entry: Entry) -> list[str]:
    facts = entry.training_data, entry.training_time
    return [fact or "none" for fact in facts] if entry.run else _stated(*facts)


def _stated(*facts: str | None) -> list[str]:
    return [fact or "not stated" for fact in facts]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
