"""Our figures for a paper's table, from leaderboards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from qgbench.leaderboard.board import Board, System
from qgbench.papers.paper import FOLDER, PaperRow, PaperTable
from qgbench.scoring.result import Seed
from qgbench.scoring.significance import Estimate
from qgbench.store.measurement import MEASUREMENT, Measurement
from qgbench.training.baselines import load_baseline

# The closest to the papers' own budgets comes first. Test scores play no part in the choice.
PRESETS = ("paper", "best", "cpu")
SMOKE_DATA = "sample"
NOT_RUN = "not run"


@dataclass(frozen=True)
class Figures:
    """One row's figures at one preset, by column."""

    preset: str  # such as "cpu", or "earlier cpu" if the preset has changed since the run
    values: dict[str, float | None]
    std: dict[str, float | None] = field(default_factory=dict)  # between seeds
    system: System | None = None  # unless an experiment measured them


@dataclass(frozen=True)
class FilledTable:
    table: PaperTable
    data: str | None  # the data that our figures are from
    ours: dict[str, list[Figures]]  # by row, in the order of PRESETS, and earlier presets last
    methods: dict[str, str]  # by preset, for an experiment

    def reason(self, row: PaperRow) -> str | None:
        """Why the row has no figure of ours."""
        return None if self.ours[row.system] else row.reason or NOT_RUN


class Results:
    """What some leaderboards hold. Where several have a result, the first one's counts."""

    def __init__(self, boards: Sequence[Board], preset: str | None = None) -> None:
        self.boards = boards
        self.presets = PRESETS if preset is None else (preset,)

    def system(self, data: str, baseline: str, preset: str) -> System | None:
        found = (board.find(data, f"{baseline}.{preset}") for board in self.boards)
        return next(filter(None, found), None)

    def measurement(self, experiment: str, preset: str) -> Measurement | None:
        paths = (measurement_path(board.folder, experiment, preset) for board in self.boards)
        return next((MEASUREMENT.read(path, Measurement) for path in paths if path.exists()), None)

    def fill(self, table: PaperTable) -> FilledTable:
        if table.experiment:
            return self._from_experiment(table, table.experiment)
        if table.data is None:
            return FilledTable(table, None, {row.system: [] for row in table.rows}, {})
        choices = [SMOKE_DATA] if self.presets == ("smoke",) else [*table.whole_data, table.data]
        filled = [self._from_entries(table, data) for data in choices]
        return next((each for each in filled if any(each.ours.values())), filled[-1])

    def _from_entries(self, table: PaperTable, data: str) -> FilledTable:
        ours: dict[str, list[Figures]] = {row.system: [] for row in table.rows}
        for row in table.rows:
            for preset in self.presets:
                if row.baseline and (system := self.system(data, row.baseline, preset)):
                    ours[row.system].append(_figures(system, preset, table))
            ours[row.system].sort(key=lambda figures: figures.preset not in self.presets)
        return FilledTable(table, data, ours, {})

    def _from_experiment(self, table: PaperTable, experiment: str) -> FilledTable:
        ours: dict[str, list[Figures]] = {row.system: [] for row in table.rows}
        methods = {}
        for preset in self.presets:
            if measured := self.measurement(experiment, preset):
                methods[preset] = measured.method
                for system, values in measured.rows.items():
                    by_column = dict[str, float | None](zip(table.columns, values, strict=True))
                    ours[system].append(Figures(preset, by_column))
        return FilledTable(table, None, ours, methods)


def measurement_path(board: Path, experiment: str, preset: str) -> Path:
    return board / FOLDER / f"{experiment}.{preset}.json"


def _figures(system: System, preset: str, table: PaperTable) -> Figures:
    assert table.protocol
    keys = dict.fromkeys([*table.columns, *(claim.column for claim in table.claims)])
    values: dict[str, float | None] = dict.fromkeys(keys)
    std: dict[str, float | None] = dict.fromkeys(keys)
    for key in keys:
        found = [_value(seed, table.protocol, key) for seed in system.scores.runs.values()]
        if None not in found:
            estimate = Estimate([value for value in found if value is not None])
            values[key] = estimate.mean
            std[key] = estimate.std
    return Figures(preset if is_current(system) else f"earlier {preset}", values, std, system)


def is_current(system: System) -> bool:
    """Whether a system's runs had their preset's present settings, but for those overridden."""
    run = system.first.run_record()
    if run is None or run.file:
        return True
    free = set(run.overrides)
    if free & {"steps", "epochs"}:  # either replaces both
        free |= {"steps", "epochs"}
    preset = load_baseline(run.baseline).preset(run.preset)
    return all(
        preset.get(key, value) == value or key in free
        for key, value in run.deciding_settings.items()
    )


def _value(seed: Seed, protocol: str, key: str) -> float | None:
    """A column is a kind of answer inclusion, a question word's recall, or a score."""
    if key in ("complete", "partial"):
        return float(getattr(seed.answer_inclusion, key))
    if key in seed.interrogative_recall:
        return seed.interrogative_recall[key].recall
    return seed.values[protocol].get(key)
