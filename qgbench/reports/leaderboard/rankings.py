"""A leaderboard's tables, its page and its pictures, from the stored figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from qgbench.config import build, read_toml
from qgbench.data.recipes import bundled_names, load_recipe
from qgbench.errors import QGBenchError
from qgbench.files import locked, remove_leftovers, write_text
from qgbench.reports.charts import inclusion_chart, recall_chart
from qgbench.reports.figures import Figures
from qgbench.reports.leaderboard.entries import (
    LOCK,
    RANKED_METRICS,
    Entry,
    entry_folders,
    read_entry,
)
from qgbench.reports.scores import LABELS, with_interval
from qgbench.reports.tables import Block, Heading, Table, render
from qgbench.reports.web import by_protocol, html, page
from qgbench.scoring.protocols import PROTOCOLS

GENERATED = "<!-- Written by `qgbench leaderboard build`. Changes here will be lost. -->"
_INTRODUCTION = (
    "Every row is scored from its stored predictions, and the command qgbench leaderboard check "
    "scores them again. Brackets hold 95% bootstrap intervals over test rows; they don't cover "
    "the spread between seeds. Inclusion is the percentage of questions that give away all or "
    "part of their answer. Recall is the percentage that have their gold question's interrogative "
    "word. Both count every row, whatever the protocol."
)


@dataclass(frozen=True)
class Published:
    data: str
    system: str
    protocol: str
    source: str
    bleu4: float
    meteor: float | None = None
    rouge_l: float | None = None


@dataclass(frozen=True)
class _PublishedFile:
    figures: tuple[Published, ...] = ()


def build_board(folder: Path) -> list[Path]:
    if not entry_folders(folder):
        raise QGBenchError(f"{folder} has no entries. Add one, or name another --board.")
    with locked(folder / LOCK):  # or the slower of two could leave the other's entry out
        remove_leftovers(folder, "*")
        return Board(folder).write()


class Board:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        entries = groupby(map(read_entry, entry_folders(folder)), lambda entry: entry.data)
        self.entries = {data: _ranked(list(group), "row") for data, group in entries}
        file = folder / "published.toml"
        values = read_toml(file) if file.exists() else {}
        self.published = build(_PublishedFile, values, str(file)).figures

    def files(self) -> dict[Path, str]:
        texts = {"README.md": self._markdown(), "index.html": self._page()}
        return {self.folder / name: f"{GENERATED}\n{text}\n" for name, text in texts.items()}

    def stale(self) -> list[Path]:
        files = self.files().items()
        return [path for path, text in files if not path.exists() or _read(path) != text]

    def write(self) -> list[Path]:
        from qgbench.reports.leaderboard.plot import plot_ranking

        files = self.files()
        for path in files:
            if path.exists() and not _read(path).startswith(GENERATED):
                raise QGBenchError(f"{path} wasn't written by qgbench, and would be lost. Move it.")
        for path, text in files.items():
            write_text(path, text)
        pictures = {self.folder / data / "ranking.png": each for data, each in self.entries.items()}
        for path, entries in pictures.items():
            plot_ranking(entries, path)
        return [*files, *pictures]

    def _markdown(self) -> str:
        blocks: list[Block] = [Heading("Leaderboard", 1), _INTRODUCTION]
        for data, entries in self.entries.items():
            blocks += _opening(data, entries)
            for protocol in PROTOCOLS:
                blocks += [Heading(f"{data}, protocol {protocol}", 3), *_ranking(entries, protocol)]
            blocks += _systems(data, entries)
        return render([*blocks, *self._quoted()], "markdown")

    def _page(self) -> str:
        parts = [html([_INTRODUCTION])]
        for data, entries in self.entries.items():
            figures = [(entry.label, entry.figures) for entry in entries]
            parts += [
                html(_opening(data, entries)),
                by_protocol(
                    {protocol: html(_ranking(entries, protocol)) for protocol in PROTOCOLS}
                ),
                recall_chart(figures),
                inclusion_chart(figures),
                html(_systems(data, entries)),
            ]
        return page("Leaderboard", PROTOCOLS, [*parts, html(self._quoted())])

    def _quoted(self) -> Iterator[Block]:
        if self.published:
            yield Heading("Published figures", 2)
            yield "These are quoted, not scored here. Compare them only under the same protocol."
        for data in dict.fromkeys(figure.data for figure in self.published):
            rows = [
                [
                    p.system,
                    p.protocol,
                    p.source,
                    *(_number(getattr(p, key)) for key in RANKED_METRICS),
                ]
                for p in self.published
                if p.data == data
            ]
            yield Heading(f"Published for {data}", 3)
            yield Table(
                ["system", "protocol", "source", *map(LABELS.__getitem__, RANKED_METRICS)], rows, 3
            )


def _opening(data: str, entries: Sequence[Entry]) -> Iterator[Block]:
    yield Heading(data, 2)
    if data in bundled_names():
        recipe = load_recipe(data)
        yield " ".join([f"{recipe.description}.", *recipe.notes])


def _ranking(entries: Sequence[Entry], protocol: str) -> Iterator[Block]:
    rows = []
    for entry in _ranked(entries, protocol):
        scores, figures = entry.figures.protocols[protocol], entry.figures
        stated = _stated(entry.budget, entry.initial_weights)
        metrics = (with_interval(scores, key) for key in RANKED_METRICS)
        rows.append([entry.label, *stated, *metrics, _number(scores.length_ratio)])
        rows[-1] += _diagnostics(figures)
    header = ["system", "budget", "initial weights", *map(LABELS.__getitem__, RANKED_METRICS)]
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


def _ranked(entries: Sequence[Entry], protocol: str) -> list[Entry]:
    return sorted(entries, key=lambda entry: -(entry.figures.protocols[protocol].bleu4 or 0))


def _stated(*facts: str | None) -> list[str]:
    return [fact or "not stated" for fact in facts]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
