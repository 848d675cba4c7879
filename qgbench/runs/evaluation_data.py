"""The data that `--eval-data` names, and which of its rows a run is tested on."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import is_bundled
from qgbench.data.store import Prepared
from qgbench.io.files import StrPath, replacing
from qgbench.runs.folder import RunFolder
from qgbench.runs.testing import Test
from qgbench.store.prepared import checksums


class EvaluationData(NamedTuple):
    data: Prepared
    split: str
    is_temporary: bool  # it was prepared just now, from a user's file

    def test_of(self, run: RunFolder) -> Test:
        return Test(RunFolder(run.path / "eval" / self.data.name), self.data, self.split)

    def keep_with(self, folder: RunFolder) -> None:
        """Leave a file's prepared rows beside their predictions, which can then be scored again."""
        if self.is_temporary and not folder.data.exists():
            with replacing(folder.data) as temporary:
                shutil.copytree(self.data.folder, temporary, ignore=shutil.ignore_patterns(".*"))


def open_evaluation_data(given: StrPath, training: Prepared, cleanup: ExitStack) -> EvaluationData:
    """Open prepared data, or prepare a file in a folder that lasts until `cleanup` closes."""
    is_temporary = Path(given).exists() and not is_bundled(given) and not Prepared.find(given)
    if is_temporary:
        from qgbench.data.prepare import prepare  # a bare GPU host can't prepare

        scratch = cleanup.enter_context(TemporaryDirectory(prefix="qgbench-"))
        given = prepare(given, out=Path(scratch, "data"))
    data = Prepared.open(given)
    # All of a file's rows are tested, unless the run has learnt from some of them.
    is_own = checksums(data.manifest.sources) == checksums(training.manifest.sources)
    split = "test" if is_own else data.test_split
    if split == "test" and split not in data.splits:
        raise QGBenchError(f"{data.name} has no test split to test on. Prepare data that has one.")
    return EvaluationData(data, split, is_temporary)
