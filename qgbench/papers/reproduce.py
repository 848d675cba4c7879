"""A paper's tables with our figures beside them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.validation import Positive
from qgbench.io.files import StrPath
from qgbench.leaderboard.board import Board
from qgbench.papers.paper import Paper, PaperRow, PaperTable, load_paper
from qgbench.papers.results import PRESETS, Figures, FilledTable, Results
from qgbench.papers.verdicts import Verdict, judge


@dataclass(frozen=True)
class Reproduction:
    paper: Paper
    tables: list[FilledTable]
    verdicts: list[Verdict]
    failures: list[str] = field(default_factory=list)  # of runs, each with its cause

    def to_dict(self) -> dict[str, Any]:
        """The document that `qgbench reproduce --json` prints."""
        return {
            "paper": self.paper.name,
            "title": self.paper.title,
            "differences": list(self.paper.differences),
            "tables": {filled.table.name: _table_document(filled) for filled in self.tables},
            "claims": [asdict(verdict) for verdict in self.verdicts],
            "failures": self.failures,
        }


@checked
def reproduce(
    paper: str,
    table: str | None = None,
    *,
    train: bool = False,
    preset: str | None = None,
    board: StrPath | None = None,
    out: StrPath | None = None,
    source: StrPath | Iterable[StrPath] = (),
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
    workers: Positive | None = None,
) -> Reproduction:
    """Set our figures beside a paper's tables, or beside one `table`, and judge its claims.

    The figures are the bundled entries', and those in your own `board`. With `train`, whatever
    they lack is trained under `out` and added to `board`. With a `preset` too, everything is
    trained at that preset, and only your own figures are shown. Calling again resumes.
    """
    described = load_paper(paper)
    chosen = described.tables_called(table)
    if preset not in (None, "smoke", *PRESETS):
        raise unknown_name("preset", str(preset), ["smoke", *PRESETS])
    runs = Path(out or "runs")
    own_board = Path(board) if board else runs / "leaderboard" if train else None

    def results() -> Results:
        own = [Board(own_board)] if own_board else []
        return Results(own if train and preset else [*own, Board.bundled()], preset)

    failures = []
    if train:
        from qgbench.models.hardware import choose_device
        from qgbench.papers.jobs import Plan
        from qgbench.papers.training import Training

        assert own_board
        on = choose_device(device)
        plan = Plan(described, preset or ("paper" if on.type == "cuda" else "cpu"), settings or {})
        sources = [str(each) for each in listed(source)]
        training = Training(plan, results(), own_board, runs, sources, str(on), workers)
        failures = training.fill(chosen)
    elif out or source or settings or device or workers:
        raise QGBenchError("--out, --source, --set, --device and --workers need --train. Add it.")
    elif own_board and not own_board.is_dir():
        raise QGBenchError(f"There is no leaderboard in {own_board}. Check --board.")

    return replace(reproduction_of(described, chosen, results()), failures=failures)


def reproduction_of(paper: Paper, chosen: Sequence[PaperTable], results: Results) -> Reproduction:
    """Fill these tables of a paper, and judge their claims."""
    every = {table.name: results.fill(table) for table in paper.tables}
    tables = [every[table.name] for table in chosen]
    verdicts = [judge(claim, filled, every) for filled in tables for claim in filled.table.claims]
    return Reproduction(paper, tables, verdicts)


def _table_document(filled: FilledTable) -> dict[str, Any]:
    return {
        "title": filled.table.title,
        "data": filled.data,
        "protocol": filled.table.protocol,
        "methods": filled.methods,
        "rows": {row.system: _row_document(row, filled) for row in filled.table.rows},
    }


def _row_document(row: PaperRow, filled: FilledTable) -> dict[str, Any]:
    return {
        "published": dict(zip(filled.table.columns, row.published, strict=False)),
        "published_std": dict(zip(filled.table.columns, row.std, strict=False)),
        "ours": {each.preset: _figures_document(each) for each in filled.ours[row.system]},
        "reason": filled.reason(row),
    }


def _figures_document(figures: Figures) -> dict[str, Any]:
    entries = figures.system.entries if figures.system else []
    return {"mean": figures.values, "std": figures.std, "entries": [each.name for each in entries]}
