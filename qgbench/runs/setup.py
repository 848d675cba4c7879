"""All that is settled about a run before its model is loaded."""

from dataclasses import dataclass

import torch

from qgbench.data.store import Prepared
from qgbench.models.hardware import Hardware
from qgbench.runs.folder import RunFolder
from qgbench.runs.testing import Test
from qgbench.store.run import Machine, Origin, Plan, RunRecord
from qgbench.version import __version__


@dataclass(frozen=True)
class Setup:
    plan: Plan
    data: Prepared
    folder: RunFolder
    test: Test  # the test split in that folder, or a trial on dev in one below it
    earlier: RunRecord | None  # the same run, if it was begun in that folder before
    hardware: Hardware
    key_variable: str | None  # for a server; it is never stored

    @property
    def earlier_machine(self) -> Machine | None:
        """Where the work that this run resumes was done, if there is any."""
        has_work = self.folder.resume.exists() or self.test.folder.journal.exists()
        return self.earlier.hardware if self.earlier and has_work else None

    def first_record(self, origin: Origin, parameters: int, machine: Machine) -> RunRecord:
        """Make the record of the run as it begins."""
        earlier = self.earlier_machine
        return RunRecord(
            **vars(self.plan),
            initial_weights=origin.initial_weights,
            checkpoint=origin.checkpoint,
            vectors=origin.vectors,
            parameters=parameters,
            unproducible={},
            hardware=machine.after(earlier) if earlier else machine,
            versions={"qgbench": __version__, "torch": str(torch.__version__)},
            finished=False,
            checksums={},
        )
