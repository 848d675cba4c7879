"""The runs that a paper's tables call for, in the order in which they are trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgbench.data.store import Prepared
from qgbench.papers.paper import Paper, PaperTable
from qgbench.papers.results import SMOKE_DATA, Results, is_current


@dataclass(frozen=True)
class Job:
    data: str
    baseline: str
    preset: str
    seed: int
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        """Its entry's name, and that of the folder that `run-baseline` would choose."""
        return f"{self.baseline}.{self.preset}.seed{self.seed}"

    def folder(self, runs: Path) -> Path:
        return runs / self.data / self.name

    def is_in(self, results: Results) -> bool:
        """Whether a leaderboard has this very run."""
        system = results.system(self.data, self.baseline, self.preset)
        if system is None or not is_current(system):
            return False
        records = [entry.run_record() for entry in system.entries]
        return any(
            record and record.seed == self.seed and record.overrides == self.settings
            for record in records
        )


@dataclass(frozen=True)
class Plan:
    """How a paper's runs are trained."""

    paper: Paper
    preset: str
    settings: Mapping[str, Any]  # the user's, for every run

    def data_for(self, table: PaperTable) -> str | None:
        """None for data whose terms the user must accept by preparing it, and hasn't."""
        if table.data and self.preset == "smoke":
            return SMOKE_DATA
        if table.data and table.whole_data:
            return next(filter(Prepared.find, [*table.whole_data, table.data]), None)
        return table.data

    def job(self, data: str, baseline: str, seed: int = 1) -> Job:
        own = self.paper.paper_settings.get(baseline, {}) if self.preset == "paper" else {}
        return Job(data, baseline, self.preset, seed, {**own, **self.settings})

    def jobs(self, table: PaperTable) -> list[Job]:
        data = self.data_for(table)
        if not (data and table.protocol):
            return []
        return [
            self.job(data, row.baseline, seed)
            for row in table.rows
            if row.baseline
            for seed in range(1, row.seeds + 1)
        ]

    def in_order(self, jobs: Sequence[Job]) -> list[Job]:
        """Each run once, with every first seed before any second."""
        distinct = {(job.data, job.name): job for job in jobs}.values()
        order = self.paper.training_order
        return sorted(distinct, key=lambda job: (job.seed, order.index(job.baseline)))
