"""A run that trains: its loop, and its selection on dev."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from importlib.util import find_spec

import torch

from qgbench.data.store import Prepared
from qgbench.models.base import Codec, Example, Row
from qgbench.runs.loading import stored_system
from qgbench.runs.setup import Setup
from qgbench.runs.testing import Candidate, Training, drawn_places, write_run
from qgbench.scoring.data_sets import prepared_gold
from qgbench.store.checkpoint import stored_checksum
from qgbench.store.run import Origin, RunRecord, Trained
from qgbench.training.checkpoints import load_checkpoint
from qgbench.training.loop import LogLine, train
from qgbench.training.memory import keeping_freed_memory
from qgbench.training.selection import Selection, select_penalty
from qgbench.training.settings import Settings
from qgbench.training.system import System, initialize, new_system
from qgbench.training.trainer import Trainer


def run_trained(setup: Setup, settings: Settings) -> None:
    """Train, from the last checkpoint if there is one, and test the best weights on dev."""
    folder = setup.folder
    hardware = setup.hardware
    settings = _keeping_float32(settings, setup)
    system, origin, examples = _start(setup, settings)
    model = system.model.to(hardware.device)
    trainer = Trainer(model, examples, settings.training, hardware, setup.plan.seed)
    parameters = sum(tensor.numel() for tensor in model.parameters())
    machine = hardware.describe(trainer.precision)
    record = setup.first_record(origin, parameters, machine)
    record.unproducible["train"] = _unproducible(examples, system.codec.unknown)
    if hardware.processes > 1:
        torch.distributed.barrier()  # everyone has looked at the folder before it changes
    with folder.claimed() if hardware.leads else nullcontext():
        if hardware.leads:
            folder.begin(record, system.tables, setup.earlier)
        history = _train(setup, system, trainer)
        if hardware.leads:
            _plot(setup, history)
            _test(setup, system, record, history[-1])


def read_rows(data: Prepared, split: str, settings: Settings) -> list[Row]:
    columns = settings.model_class.Codec.columns_for(settings.model)
    return list(data.span_rows(split, ["id", *columns]))


def _keeping_float32(settings: Settings, setup: Setup) -> Settings:
    """Let a run that began in float32 go on in it, though this CPU has bfloat16."""
    earlier = setup.earlier_machine
    cpu_chooses = setup.hardware.device.type == "cpu" and settings.training.precision == "auto"
    if cpu_chooses and earlier and earlier.precision == "float32":
        return replace(settings, training=replace(settings.training, precision="float32"))
    return settings


def _start(setup: Setup, settings: Settings) -> tuple[System, Origin, list[Example]]:
    """Build the model, and encode the training rows."""
    rows = read_rows(setup.data, "train", settings)
    count = max(1, round(settings.training.train_share * len(rows)))
    rows = [rows[index] for index in drawn_places(len(rows), count, setup.plan.seed)]
    origin: Origin
    if setup.earlier and setup.folder.resume.exists():
        system = stored_system(settings, setup.folder, setup.earlier)
        origin = setup.earlier
    else:
        system = new_system(settings, rows, setup.plan.seed)
        origin = initialize(system)
    return system, origin, [system.codec.encode(row) for row in rows]


def _train(setup: Setup, system: System, trainer: Trainer) -> list[LogLine]:
    rows = read_rows(setup.data, "dev", system.settings)
    # The same rows for every model and seed.
    chosen = drawn_places(len(rows), trainer.settings.dev_rows or len(rows), seed=0)
    rows = _encoded([rows[index] for index in chosen], system.codec)
    ids = {row["id"] for row in rows}
    whole_gold = prepared_gold(setup.data, "dev")
    gold = whole_gold.select([at for at, key in enumerate(whole_gold.ids) if key in ids])
    generator = system.generator(setup.hardware)

    def evaluate() -> Selection:
        return select_penalty(generator.ask_under_each_penalty(rows), gold)

    with keeping_freed_memory(setup.hardware.device):
        return train(trainer, setup.folder, evaluate)


def _plot(setup: Setup, history: Sequence[LogLine]) -> None:
    if find_spec("matplotlib"):  # a bare GPU host may lack it
        from qgbench.runs.curve import plot_curve

        title = f"{setup.plan.baseline} ({setup.plan.preset}), {setup.data.name}"
        plot_curve(history, title, setup.folder.curve)


def _test(setup: Setup, system: System, record: RunRecord, last: LogLine) -> None:
    folder = setup.folder
    selected = load_checkpoint(folder.best, system.model)
    checksum = stored_checksum(folder.best)
    test = setup.test
    rows = _encoded(test.chosen(read_rows(test.data, test.split, system.settings)), system.codec)
    examples = [row["example"] for row in rows]
    record.unproducible[test.split] = _unproducible(examples, system.codec.unknown)
    record.checksums[folder.best.name] = checksum
    trained = Trained(last["step"], last["examples"])
    training = Training(trained, last["seconds"], last["processor_seconds"], selected)
    generator = system.generator(setup.hardware, selected["length_penalty"], record.seed)
    write_run(test, Candidate(generator, checksum, record, training), rows)


def _encoded(rows: Sequence[Row], codec: Codec) -> list[Row]:
    return [{**row, "example": codec.encode(row)} for row in rows]


def _unproducible(examples: Sequence[Example], unknown_id: int) -> dict[str, float]:
    """Give the percentage of gold tokens that the model can't produce, and of such questions."""
    unknown = [example["target"].count(unknown_id) for example in examples]
    tokens = sum(len(example["target"]) - 1 for example in examples)
    questions = sum(count > 0 for count in unknown)
    return {"tokens": 100 * sum(unknown) / tokens, "questions": 100 * questions / len(examples)}
