"""`reproduce --train`: preparing, training, scoring and measuring what a paper's tables lack."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qgbench.base.errors import counted
from qgbench.data.prepare import prepare
from qgbench.data.source_files import sources_for
from qgbench.data.store import Prepared
from qgbench.leaderboard.add import add_system
from qgbench.models.hardware import choose_device, running_on
from qgbench.papers.jobs import Job, Plan
from qgbench.papers.paper import PaperTable
from qgbench.papers.queue import train_all
from qgbench.papers.reader import reader_experiment
from qgbench.papers.results import PRESETS, Results, is_current, measurement_path
from qgbench.papers.time_per_word import time_per_word
from qgbench.store.measurement import MEASUREMENT, Measurement
from qgbench.training.baselines import load_baseline

log = logging.getLogger(__name__)

READERS_GENERATOR = "ass2s"


@dataclass(frozen=True)
class Training:
    plan: Plan
    known: Results  # what needn't be done again
    board: Path  # for the new entries
    runs: Path
    source: Sequence[str]
    device: str
    workers: int | None

    def fill(self, tables: Sequence[PaperTable]) -> list[str]:
        """Do all that the tables lack, and return what failed."""
        experiments = [table for table in tables if self._lacks_measurement(table)]
        jobs = self._lacking_jobs(tables)
        for table in experiments:
            if table.experiment == "reader":
                jobs.append(self._generator_job(table))
        jobs = self.plan.in_order(jobs)
        self._state_cost(jobs, experiments, tables)
        needed = [job.data for job in jobs] + [self._data(table) for table in experiments]
        for data in dict.fromkeys(needed):
            if not Prepared.find(data):
                prepare(data, source=sources_for(data, self.source))
        failures = self._train(jobs) if jobs else []
        if not failures:
            for table in experiments:
                self._measure(table)
        return failures

    def _lacking_jobs(self, tables: Sequence[PaperTable]) -> list[Job]:
        jobs = [job for table in tables for job in self.plan.jobs(table)]
        return [job for job in jobs if not self._is_known(job)]

    def _is_known(self, job: Job) -> bool:
        """At a named preset only that very run will do, and otherwise any at least as large."""
        if len(self.known.presets) == 1:
            return job.is_in(self.known)
        for preset in PRESETS[: PRESETS.index(job.preset) + 1]:
            system = self.known.system(job.data, job.baseline, preset)
            if system and is_current(system) and len(system.entries) >= job.seed:
                return True
        return False

    def _lacks_measurement(self, table: PaperTable) -> bool:
        if not table.experiment or (table.experiment == "reader" and self.plan.preset == "smoke"):
            return False  # the sample has too few questions to train a reader
        return not self.known.fill(table).methods

    def _state_cost(
        self, jobs: Sequence[Job], experiments: Sequence[PaperTable], tables: Sequence[PaperTable]
    ) -> None:
        for table in tables:
            if table.data and not self.plan.data_for(table):
                log.info(
                    "%s is left out until you run: qgbench prepare %s",
                    table.title,
                    table.whole_data[0],
                )
        if not jobs and not experiments:
            log.info("Nothing is missing. Name a --preset to train everything yourself.")
            return
        lines = [
            f"To train in {self.runs}, on the {self.device.upper()}: {counted(len(jobs), 'run')}."
        ]
        for job in jobs:
            cost = load_baseline(job.baseline).cost[job.preset]
            lines.append(f"  {job.data}/{job.name}: {cost}")
        lines += [f"Then to measure: {table.title}." for table in experiments]
        lines.append("Costs are for one run on SQuAD. Run the command again to resume.")
        log.info("\n".join(lines))

    def _train(self, jobs: Sequence[Job]) -> list[str]:
        failures = []
        for job, failure in train_all(jobs, self.runs, self.device, self.workers):
            if failure:
                failures.append(f"{job.data}/{job.name}: {failure}")
                log.warning("%s", failures[-1])
            else:
                added = add_system(self.board, [job.folder(self.runs)], source=self.source)
                log.info("Added %s.", added.folders[0])
        return failures

    def _measure(self, table: PaperTable) -> None:
        assert table.experiment
        if table.experiment == "reader":
            figures, method = reader_experiment(self._generator_job(table), self.runs, self.source)
        else:
            # Nothing is trained, so any machine can afford the paper's sizes.
            sizes = self.plan if self.plan.preset == "smoke" else replace(self.plan, preset="paper")
            jobs = [
                sizes.job(self._data(table), row.baseline) for row in table.rows if row.baseline
            ]
            with running_on(choose_device(self.device)) as hardware:
                times, method = time_per_word(jobs, hardware)
            figures = [[each] for each in times]
        rows = {row.system: values for row, values in zip(table.rows, figures, strict=True)}
        path = measurement_path(self.board, table.experiment, self.plan.preset)
        MEASUREMENT.write(path, Measurement(method, rows))

    def _generator_job(self, table: PaperTable) -> Job:
        return self.plan.job(self._data(table), READERS_GENERATOR)

    def _data(self, table: PaperTable) -> str:
        data = self.plan.data_for(table)
        assert data
        return data
