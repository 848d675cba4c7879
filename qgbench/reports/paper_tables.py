"""A paper's tables, with each of our figures under the paper's, and the verdicts on its claims."""

from collections.abc import Iterator, Sequence

from qgbench.data.recipes import load_recipe
from qgbench.leaderboard.board import Board, System
from qgbench.metrics import registry
from qgbench.papers.paper import FOLDER, PaperRow, load_paper, paper_names
from qgbench.papers.reproduce import Reproduction, reproduction_of
from qgbench.papers.results import Figures, FilledTable, Results
from qgbench.papers.verdicts import Pair, Verdict
from qgbench.reports.tables import Block, Heading, Table
from qgbench.reports.web import Command, Part

_TESTS = (
    "A claim is judged at the largest preset that both sides have, by a paired test over whole "
    "articles and seeds at p < 0.05. With one seed, that covers two runs and not two methods."
)


def papers_page(board: Board) -> list[Part]:
    """Lay out each paper whose file is in the leaderboard, from that leaderboard's entries."""
    parts: list[Part] = []
    for name in paper_names():
        if (board.folder / FOLDER / f"{name}.toml").exists():
            paper = load_paper(name)
            title, *blocks = paper_blocks(reproduction_of(paper, paper.tables, Results([board])), 2)
            parts += [title, Command(f"qgbench reproduce {name}"), *blocks]
    return parts


def paper_blocks(reproduction: Reproduction, level: int = 1) -> Iterator[Block]:
    """`level` is that of the first heading."""
    paper = reproduction.paper
    yield Heading(f"{paper.authors}: {paper.title}", level)
    for filled in reproduction.tables:
        number = f"Table {filled.table.number}. " if filled.table.number else ""
        yield Heading(number + filled.table.title, level + 1)
        yield figures_table(filled)
        if notes := list(_notes(filled)):
            yield "\n".join(notes)
    yield Heading("The paper's claims", level + 1)
    yield _claims_table(reproduction.verdicts)
    yield _TESTS
    yield Heading("What differs from the paper", level + 1)
    runs = _runs_table(reproduction.tables)
    if runs.rows:
        yield runs
    yield "\n".join(paper.differences)
    if any(row[2].startswith("earlier") for row in runs.rows):
        yield "An earlier preset has changed since the run, whose entry lists its settings."


def figures_table(filled: FilledTable) -> Table:
    outputs = registry.outputs()
    labels = [outputs[key].label if key in outputs else key for key in filled.table.columns]
    lines = []
    for row in filled.table.rows:
        for place, line in enumerate(_lines(row, filled)):
            lines.append([row.system if place == 0 else "", *line])
    return Table(["system", "from", *labels], lines, text_columns=2)


def _lines(row: PaperRow, filled: FilledTable) -> Iterator[list[str]]:
    table = filled.table
    if row.published:
        std: Sequence[float | None] = row.std or [None] * len(row.published)
        pairs = zip(row.published, std, strict=True)
        yield ["the paper", *(_cell(*pair, table.decimals) for pair in pairs)]
    for ours in filled.ours[row.system]:
        cells = (
            _cell(ours.values[key], ours.std.get(key), table.decimals) for key in table.columns
        )
        yield [_source(ours, filled), *cells]
    if reason := filled.reason(row):
        yield [f"ours: {reason}", *["-"] * len(table.columns)]


def _cell(mean: float | None, std: float | None, decimals: int) -> str:
    if mean is None:
        return "-"
    return f"{mean:.{decimals}f}" if std is None else f"{mean:.{decimals}f} ± {std:.{decimals}f}"


def _source(figures: Figures, filled: FilledTable) -> str:
    if figures.system is None:
        return f"ours: {figures.preset}" if len(filled.methods) > 1 else "ours"
    seeds = len(figures.system.entries)
    text = f"ours: {figures.preset}" if seeds == 1 else f"ours: {figures.preset}, {seeds} seeds"
    return f"{text} †" if figures.system.scores.overlap else text


def _notes(filled: FilledTable) -> Iterator[str]:
    if filled.data:
        yield f"Ours are on the test split of {filled.data}, under {filled.table.protocol}."
        if filled.table.whole_data:
            yield from load_recipe(filled.data).notes
    yield from dict.fromkeys(f"Ours: {method}" for method in filled.methods.values())
    if filled.table.note:
        yield filled.table.note
    systems = [each.system for found in filled.ours.values() for each in found if each.system]
    yield from dict.fromkeys(f"† {each.scores.overlap}" for each in systems if each.scores.overlap)


def _claims_table(verdicts: Sequence[Verdict]) -> Table:
    rows = [
        [
            each.claim,
            each.verdict,
            each.preset or "-",
            _pair(each.published),
            _pair(each.ours),
            _p_value(each.p),
        ]
        for each in verdicts
    ]
    return Table(["claim", "verdict", "preset", "the paper", "ours", "p"], rows, text_columns=3)


def _pair(pair: Pair | None) -> str:
    return f"{pair[0]:.2f} / {pair[1]:.2f}" if pair else "-"


def _p_value(p: float | None) -> str:
    if p is None:
        return "-"
    return f"{p:.3f}" if p >= 0.001 else "< 0.001"


def _runs_table(tables: Sequence[FilledTable]) -> Table:
    """What our runs started from, saw and ran on. Baselines that share all of it share a line."""
    baselines: dict[tuple[str, ...], dict[str, None]] = {}
    for figures in (each for table in tables for row in table.ours.values() for each in row):
        if figures.system and (run := figures.system.first.run_record()):
            overrides = (f"{key}={value}" for key, value in run.overrides.items())
            facts = (
                run.data.name,
                ", ".join([figures.preset, *overrides]),
                figures.system.first.initial_weights or "",
                _machines(figures.system),
                f"{run.trained.examples / run.data.splits['train'].rows:.1f}",
            )
            baselines.setdefault(facts, {})[run.baseline] = None
    header = ["baselines", "data", "preset", "initial weights", "hardware", "epochs"]
    rows = [[", ".join(names), *facts] for facts, names in baselines.items()]
    return Table(header, rows, text_columns=5)


def _machines(system: System) -> str:
    """Name every machine and precision that one of its seeds ran on."""
    runs = filter(None, (entry.run_record() for entry in system.entries))
    return " / ".join(dict.fromkeys(f"{r.hardware.device}, {r.hardware.precision}" for r in runs))
