"""A leaderboard's tables, its pages and its pictures, from the stored figures."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.files import locked, remove_leftovers, write_text
from qgbench.leaderboard.board import RANKED_BY, Board, System
from qgbench.leaderboard.entries import LOCK, entry_folders
from qgbench.leaderboard.overview import board_results, overview
from qgbench.leaderboard.samples import Sample, stored_samples
from qgbench.reports.charts import charts
from qgbench.reports.entry_page import about_data, entry_parts
from qgbench.reports.overview_table import overview_blocks
from qgbench.reports.paper_tables import papers_page
from qgbench.reports.ranking_tables import how_to_read, ranking, systems_table, unplaced_figures
from qgbench.reports.set_pages import set_entry_parts, set_ranking
from qgbench.reports.tables import Block, Heading, render
from qgbench.reports.web import SCRIPT, STYLE, Links, Part, asset, site_page
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.store.entry import Entry

log = logging.getLogger(__name__)

Sampler = Callable[[Entry, Path], Sequence[Sample]]

_OURS = "Written by `qgbench leaderboard build`"
# Raise the number whenever the same entries would give other pages.
_STAMP = f"{_OURS} (layout 4). Changes here will be lost."
_PAPERS_TITLE = "The papers' tables"
_INTRODUCTION = (
    "Every ranked row is scored from its predictions, and the command qgbench leaderboard check "
    "scores them again."
)


def build_board(
    folder: Path, site: Path | None = None, sampler: Sampler = stored_samples
) -> list[Path]:
    """Write the pages and pictures into the board's folder, or into `site`, and list them."""
    from qgbench.reports.ranking_plot import plot_ranking

    if not entry_folders(folder):
        raise QGBenchError(f"{folder} has no entries. Add one, or name another --board.")
    target = site or folder
    with locked(folder / LOCK):  # or the slower of two could leave the other's entry out
        for place in {folder, *folder.glob("[!.]*/"), *entry_folders(folder)}:
            remove_leftovers(place, "*")
        board = Board(folder)
        files = {target / name: text for name, text in pages(board, sampler).items()}
        for path in files:
            if path.exists() and _OURS not in _first_line(path):
                raise QGBenchError(f"{path} wasn't written by qgbench, and would be lost. Move it.")
        for path, text in files.items():
            write_text(path, text)
        pictures = {target / data / "ranking.png": each for data, each in board.systems.items()}
        for path, systems in pictures.items():
            plot_ranking(systems, path)
    return [*files, *pictures]


def stale_pages(folder: Path) -> list[str]:
    """List the pages that don't match the entries."""
    board = Board(folder)
    stamp = _first_line(folder / "README.md")
    is_outdated = any(system.is_outdated for each in board.systems.values() for system in each)
    if _STAMP not in stamp and (_OURS in stamp or is_outdated):
        log.warning(
            "%s is another version's, so its pages weren't checked. Build it again.", folder
        )
        return []
    return [
        str(folder / name) for name, text in pages(board).items() if _read(folder / name) != text
    ]


def pages(board: Board, sampler: Sampler = stored_samples) -> dict[str, str]:
    """Give the text of every generated file, by its path within the board."""
    results = list(board_results(board))
    overviews = {
        protocol: overview_blocks(overview(results, protocol, RANKED_BY), protocol, RANKED_BY)
        if results
        else []
        for protocol in PROTOCOLS
    }
    readme: list[Block] = [Heading("Leaderboard", 1), _INTRODUCTION, *overviews["row"]]
    links = {data: f"{data}/index.html" for data in board.systems}
    files = {}
    for data, systems in board.systems.items():
        published = [figure for figure in board.published if figure.data == data]
        rankings = {name: list(ranking(systems, published, name)) for name in PROTOCOLS}
        closing = [
            Heading(f"{data}, the systems", 3),
            systems_table(systems),
            *unplaced_figures(data, [each for each in published if each.protocol not in PROTOCOLS]),
        ]
        readme += [Heading(data, 2), *about_data(data), how_to_read(systems)]
        for protocol, blocks in rankings.items():
            readme += [Heading(f"{data}, protocol {protocol}", 3), PROTOCOLS[protocol], *blocks]
        readme += closing
        parts: list[Part] = [
            Links({"All data sets": "../index.html"}),
            *about_data(data),
            f"{how_to_read(systems)} Open a rank to see its tests.",
            rankings,
            *charts([(system.label, system.scores) for system in systems]),
            *closing,
        ]
        files[links[data]] = site_page(data, parts, "../")
        files.update(_entry_pages(board, systems, sampler))

    for task, systems in board.set_systems.items():
        blocks = list(set_ranking(task, systems))
        readme += [Heading(task, 2), *blocks]
        links[task] = f"{task}/index.html"
        files[links[task]] = site_page(
            task, [Links({"All data sets": "../index.html"}), *blocks], "../"
        )
        files.update(_entry_pages(board, systems, sampler))

    if papers := papers_page(board):
        links[_PAPERS_TITLE] = "papers.html"
        back = Links({"All data sets": "index.html"})
        files["papers.html"] = site_page(_PAPERS_TITLE, [back, *papers], "")
    elsewhere = list(_figures_on_other_data(board))
    first_page: list[Part] = [_INTRODUCTION, Links(links), overviews, *elsewhere]
    files["index.html"] = site_page("Leaderboard", first_page, "")
    files["README.md"] = render([*readme, *elsewhere], "markdown")
    stamped = {name: f"<!-- {_STAMP} -->\n{text}\n" for name, text in files.items()}
    return stamped | {name: f"/* {_STAMP} */\n{asset(name)}" for name in (STYLE, SCRIPT)}


def _entry_pages(
    board: Board, systems: Sequence[System], sampler: Sampler
) -> Iterator[tuple[str, str]]:
    for system in systems:
        for entry in system.entries:
            samples = sampler(entry, entry.folder(board.folder))
            if entry.holds_sets:
                parts = list(set_entry_parts(system, entry, samples))
            else:
                parts = list(entry_parts(board, system, entry, samples))
            title = f"{entry.name} †" if entry.overlap else entry.name
            yield f"{entry.task}/{entry.name}/index.html", site_page(title, parts, "../../")


def _figures_on_other_data(board: Board) -> Iterator[Block]:
    for data in dict.fromkeys(figure.data for figure in board.published):
        if data not in board.systems:
            figures = [figure for figure in board.published if figure.data == data]
            yield from unplaced_figures(data, figures)


def _first_line(path: Path) -> str:
    return _read(path).partition("\n")[0]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
