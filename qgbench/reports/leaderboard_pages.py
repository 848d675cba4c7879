"""A leaderboard's tables, its page and its pictures, from the stored figures."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import is_bundled, load_recipe
from qgbench.io.files import locked, remove_leftovers, write_text
from qgbench.leaderboard.board import Board, ranked
from qgbench.leaderboard.entries import LOCK, RANKED_METRICS, Entry, Figures, entry_folders
from qgbench.reports.charts import charts
from qgbench.reports.score_tables import labels, with_interval
from qgbench.reports.tables import Block, Heading, Table, render
from qgbench.reports.web import Part, page
from qgbench.scoring.protocols import PROTOCOLS

log = logging.getLogger(__name__)

_OURS = "<!-- Written by `qgbench leaderboard build`"
# Raise the number whenever the same entries would give other pages.
_GENERATED = f"{_OURS} (layout 2). Changes here will be lost. -->"
_INTRODUCTION = (
    "Every row is scored from its stored predictions, and the command qgbench leaderboard check "
    "scores them again. Brackets hold 95% bootstrap intervals over test rows; they don't cover "
    "the spread between seeds. Inclusion is the percentage of questions that give away all or "
    "part of their answer. Recall is the percentage that have their gold question's interrogative "
    "word. Both count every row, whatever the protocol."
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
        pictures = {folder / data / "ranking.png": each for data, each in board.entries.items()}
        for path, entries in pictures.items():
            plot_ranking(entries, path)
    return [*files, *pictures]


def stale_pages(folder: Path) -> Iterator[str]:
    for path, text in pages(Board(folder)).items():
        if (found := _read(path)).startswith(_OURS) and not found.startswith(_GENERATED):
            log.warning("%s is another version's, so it wasn't checked. Build it again.", path)
        elif found != text:
            yield str(path)


def pages(board: Board) -> dict[Path, str]:
    text: list[Block] = [Heading("Leaderboard", 1), _INTRODUCTION]
    web: list[Part] = [_INTRODUCTION]
    for data, entries in board.entries.items():
        opening: list[Block] = [Heading(data, 2)]
        if is_bundled(data):
            recipe = load_recipe(data)
            opening.append(" ".join([f"{recipe.description}.", *recipe.notes]))
        rankings = {protocol: list(_ranking(entries, protocol)) for protocol in PROTOCOLS}
        headed = [b for k, v in rankings.items() for b in (Heading(f"{data}, protocol {k}", 3), *v)]
        text += [*opening, *headed, *_systems(data, entries)]
        web += [
            *opening,
            rankings,
            *charts([(e.label, e.figures) for e in entries]),
            *_systems(data, entries),
        ]
    markdown = render([*text, *_quoted(board)], "markdown")
    files = {
        "README.md": markdown,
        "index.html": page("Leaderboard", PROTOCOLS, [*web, *_quoted(board)]),
    }
    return {board.folder / name: f"{_GENERATED}\n{body}\n" for name, body in files.items()}


def _quoted(board: Board) -> Iterator[Block]:
    if board.published:
        yield Heading("Published figures", 2)
        yield "These are quoted, not scored here. Compare them only under the same protocol."
    for data in dict.fromkeys(figure.data for figure in board.published):
        quoted = (p for p in board.published if p.data == data)
        rows = [
            [p.system, p.protocol, p.source, *map(_number, (p.bleu4, p.meteor, p.rouge_l))]
            for p in quoted
        ]
        yield Heading(f"Published for {data}", 3)
        yield Table(["system", "protocol", "source", *labels(RANKED_METRICS)], rows, 3)


def _ranking(entries: Sequence[Entry], protocol: str) -> Iterator[Block]:
    rows = []
    for entry in ranked(entries, protocol):
        scores, figures = entry.figures.protocols[protocol], entry.figures
        stated = _stated(entry.budget, entry.initial_weights)
        metrics = (with_interval(scores, key) for key in RANKED_METRICS)
        rows.append([entry.label, *stated, *metrics, _number(scores.length_ratio)])
        rows[-1] += _diagnostics(figures)
    header = ["system", "budget", "initial weights", *labels(RANKED_METRICS)]
    yield Table([*header, "length ratio", "inclusion", "recall"], rows, 3)
    marked = [f"† {entry.name}: {entry.overlap}." for entry in entries if entry.overlap]
    yield "\n".join([*marked, entries[0].figures.protocols[protocol].signature])


def _diagnostics(figures: Figures) -> list[str]:
    rates, types = figures.answer_inclusion, figures.interrogative_recall.values()
    recall = sum((t.recall or 0) * t.support for t in types) / sum(t.support for t in types)
    return [f"{rates.complete + rates.partial:.1f}" if rates else "-", f"{recall:.1f}"]


def _systems(data: str, entries: Sequence[Entry]) -> Iterator[Block]:
    rows = [[e.label, e.description, *_stated(e.training_data, e.training_time)] for e in entries]
    yield Heading(f"{data}, the systems", 3)
    yield Table(["system", "description", "training data", "training time"], rows, 4)


def _stated(*facts: str | None) -> list[str]:
    return [fact or "not stated" for fact in facts]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
