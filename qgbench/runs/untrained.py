"""A run that only asks: a prompted model's, on this machine or on a server."""

import shutil

from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.decoding.settings import Untrained
from qgbench.decoding.untrained import untrained_generator
from qgbench.io.hub import short_name, weights_version
from qgbench.models.prompted.prompts import COLUMNS
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import draw_examples
from qgbench.runs.setup import Setup
from qgbench.runs.testing import Candidate, write_run
from qgbench.store.run import Origin


def run_untrained(setup: Setup, settings: Untrained) -> None:
    folder = setup.folder
    seed = setup.plan.seed
    examples = draw_examples(setup.data, settings.examples, seed)
    version = setup.earlier.weights_version if setup.earlier else None
    generator = untrained_generator(
        settings, examples, setup.hardware, seed, setup.key_variable, version
    )
    name = settings.weights
    parameters = 0
    precision = "float32"
    if isinstance(generator, BeamGenerator):
        name = short_name(settings.weights)
        version = version or weights_version(settings.weights)
        parameters = sum(tensor.numel() for tensor in generator.model.parameters())
        precision = generator.precision
    origin = Origin(name, {"version": version, "missing": [], "left_over": []}, vectors=None)
    record = setup.first_record(origin, parameters, setup.hardware.describe(precision))
    test = setup.test
    rows = test.chosen(list(test.data.rows(test.split, COLUMNS)))
    with folder.claimed():
        folder.begin(record, {"examples": examples}, setup.earlier)
        try:
            write_run(test, Candidate(generator, version or "", record), rows)
        except BaseException:
            _clear_unless_begun(folder)
            raise


def _clear_unless_begun(folder: RunFolder) -> None:
    """With no question to keep, leave no run, so that a mistyped address can just be mended."""
    names = (folder.journal.name, folder.predictions.name)
    if not any(path.name in names for path in folder.path.rglob("*")):
        shutil.rmtree(folder.trials, ignore_errors=True)
        folder.tables.unlink()
        folder.record.unlink()
