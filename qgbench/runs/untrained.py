"""A run that only asks: a prompted model's, here or on a server."""

from qgbench.data.store import Prepared
from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.decoding.untrained import Untrained, untrained_generator
from qgbench.io.hub import revision, short_name
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.prompts import COLUMNS
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import draw_examples
from qgbench.runs.predicting import predict
from qgbench.runs.record import Plan, RunRecord, versions
from qgbench.training.loop import NO_STEPS


def run_untrained(
    plan: Plan,
    earlier: RunRecord | None,
    settings: Untrained,
    data: Prepared,
    folder: RunFolder,
    hardware: Hardware,
) -> None:
    examples = draw_examples(data, settings.examples, plan.seed) if settings.examples else []
    generator = untrained_generator(settings, examples, hardware, plan.seed)
    weights = list(generator.model.parameters()) if isinstance(generator, BeamGenerator) else []
    version = revision(settings.weights) if weights else None
    record = RunRecord(
        **vars(plan),
        initial_weights=short_name(settings.weights) if weights else settings.weights,
        checkpoint={"version": version, "missing": [], "left_over": []},
        vectors=None,
        parameters=sum(tensor.numel() for tensor in weights),
        unproducible={},
        hardware=hardware.describe(),
        versions=versions(),
        finished=False,
    )
    rows = list(data.rows("test", COLUMNS))
    with folder.claimed():
        folder.begin(record, {"examples": examples}, earlier)
        try:
            decoded = predict(generator, rows, version or "", folder.decoded)
        except BaseException:
            if not folder.decoded.exists():  # so that a mistyped address can just be mended
                folder.tables.unlink()
                folder.record.unlink()
            raise
        folder.finish(record, rows, decoded, NO_STEPS, {})
