"""A run that only asks: a prompted model's, on this machine or on a server."""

from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.decoding.settings import Untrained
from qgbench.decoding.untrained import untrained_generator
from qgbench.io.hub import short_name, weights_version
from qgbench.models.prompted.prompts import COLUMNS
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
    if isinstance(generator, BeamGenerator):
        name = short_name(settings.weights)
        version = version or weights_version(settings.weights)
        parameters = sum(tensor.numel() for tensor in generator.model.parameters())
    origin = Origin(name, {"version": version, "missing": [], "left_over": []}, vectors=None)
    record = setup.first_record(origin, parameters, setup.hardware.describe())
    rows = list(setup.data.rows("test", COLUMNS))
    with folder.claimed():
        folder.begin(record, {"examples": examples}, setup.earlier)
        try:
            write_run(folder, Candidate(generator, version or "", record), rows, "test")
        except BaseException:
            # With nothing to resume, a mistyped address or setting can just be mended.
            if not (folder.journal.exists() or folder.predictions.exists()):
                folder.tables.unlink()
                folder.record.unlink()
            raise
