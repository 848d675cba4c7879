"""A run that trains: its loop, its selection on dev, and its test questions."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields, replace
from importlib.util import find_spec

import numpy as np
import torch

from qgbench.data.store import Prepared
from qgbench.models.base import Codec, Example, Row
from qgbench.models.hardware import Hardware
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import stored_system
from qgbench.runs.predicting import predict
from qgbench.runs.record import Plan, RunRecord, versions
from qgbench.scoring.data_sets import prepared_gold
from qgbench.training.checkpoints import load_checkpoint, stored_checksum
from qgbench.training.loop import LogLine, train
from qgbench.training.selection import select_penalty
from qgbench.training.settings import Settings
from qgbench.training.system import Origin, System, initialize, new_system
from qgbench.training.trainer import Trainer


def run_trained(
    plan: Plan,
    earlier: RunRecord | None,
    settings: Settings,
    data: Prepared,
    folder: RunFolder,
    hardware: Hardware,
) -> None:
    rows = read_rows(data, "train", settings)
    origin: Origin
    if earlier and folder.resume.exists():
        system, origin = stored_system(settings, folder, earlier), earlier
    else:
        origin = initialize(system := new_system(settings, rows, plan.seed))
    examples = [system.codec.encode(row) for row in rows]
    del rows
    trainer = Trainer(
        system.model.to(hardware.device), examples, settings.training, hardware, plan.seed
    )
    record = RunRecord(
        **vars(plan),
        **{field.name: getattr(origin, field.name) for field in fields(Origin)},
        parameters=sum(tensor.numel() for tensor in system.model.parameters()),
        unproducible={"train": _unproducible(examples, system.codec.unknown)},
        hardware=replace(hardware.describe(), precision=trainer.precision),
        versions=versions(),
        finished=False,
    )
    if hardware.processes > 1:
        torch.distributed.barrier()  # everyone has looked at the folder before it changes
    with folder.claimed() if hardware.leads else nullcontext():
        if hardware.leads:
            folder.begin(record, system.tables, earlier)
        history = _train(system, trainer, data, folder)
        if hardware.leads:
            _test(system, data, folder, hardware, record, history)


def read_rows(data: Prepared, split: str, settings: Settings) -> list[Row]:
    return list(
        data.span_rows(split, ["id", *settings.model_class.Codec.columns_for(settings.model)])
    )


def _encoded(rows: Sequence[Row], codec: Codec) -> list[Row]:
    return [{**row, "example": codec.encode(row)} for row in rows]


def _train(system: System, trainer: Trainer, data: Prepared, folder: RunFolder) -> list[LogLine]:
    rows, generator = read_rows(data, "dev", system.settings), system.generator(trainer.hardware)
    # The same rows for every model and seed.
    order = np.random.RandomState(0).permutation(len(rows))
    chosen = sorted(order[: trainer.settings.dev_rows or None].tolist())
    rows = _encoded([rows[index] for index in chosen], system.codec)
    gold, ids = prepared_gold(data, "dev"), {row["id"] for row in rows}
    gold = gold.select([at for at, key in enumerate(gold.ids) if key in ids])
    return train(
        trainer, folder, lambda: select_penalty(generator.ask_under_each_penalty(rows), gold)
    )


def _test(
    system: System,
    data: Prepared,
    folder: RunFolder,
    hardware: Hardware,
    record: RunRecord,
    history: Sequence[LogLine],
) -> None:
    if find_spec("matplotlib"):  # a bare GPU host may lack it
        from qgbench.runs.curve import plot_curve

        plot_curve(history, f"{record.baseline} ({record.preset}), {data.name}", folder.curve)
    best, last = load_checkpoint(folder.best, system.model), history[-1]
    rows = _encoded(read_rows(data, "test", system.settings), system.codec)
    generator = system.generator(hardware, best["length_penalty"], record.seed)
    decoded = predict(generator, rows, stored_checksum(folder.best), folder.decoded)
    record.unproducible["test"] = _unproducible([r["example"] for r in rows], system.codec.unknown)
    record.checksums[folder.best.name] = decoded.checkpoint
    folder.finish(record, rows, decoded, last, best)


def _unproducible(examples: Sequence[Example], unknown_id: int) -> dict[str, float]:
    """The percentage of gold tokens that the model can't produce, and of questions with one."""
    unknown = [example["target"].count(unknown_id) for example in examples]
    tokens = sum(len(example["target"]) - 1 for example in examples)
    questions = sum(map(bool, unknown))
    return {"tokens": 100 * sum(unknown) / tokens, "questions": 100 * questions / len(examples)}
