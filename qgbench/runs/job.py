"""A baseline from prepared data to scored test predictions."""

import hashlib
import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError
from qgbench.base.stored import RUN
from qgbench.data.recipes import SPLITS
from qgbench.data.store import Prepared
from qgbench.io.files import StrPath, as_json, require_writable, sha256, write_bytes, write_json
from qgbench.models.base import Codec, Example, Row
from qgbench.models.hardware import Hardware, choose_device, running_on
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import stored_system
from qgbench.runs.predicting import predict
from qgbench.runs.record import Clock, DataUsed, FinishedRun, Plan, RunRecord, Trained
from qgbench.scoring.data_sets import prepared_gold
from qgbench.scoring.result import Scores
from qgbench.scoring.score import score
from qgbench.training.baselines import DEFAULT, load_baseline
from qgbench.training.checkpoints import load_checkpoint, stored_checksum
from qgbench.training.loop import LogLine, train, write_predictions
from qgbench.training.selection import select_penalty
from qgbench.training.settings import Settings, resolve
from qgbench.training.system import Origin, System, initialize, new_system
from qgbench.training.trainer import Trainer
from qgbench.version import __version__

log = logging.getLogger(__name__)

USUAL_LENGTH_RATIO = 0.8, 1.25


@dataclass(frozen=True)
class Run:
    folder: Path
    scores: Scores | None  # None in every `torchrun` process but the first


@checked
def run_baseline(
    name: str = DEFAULT,
    *,
    data: StrPath = "squad",
    preset: str | None = None,
    seed: int = 1,
    settings: Mapping[str, Any] | None = None,
    out: StrPath | None = None,
    device: str | None = None,
) -> Run:
    """Train a baseline, select on dev, and score its test predictions.

    `settings` overrides the preset. Calling again with the same arguments resumes the run.
    """
    baseline, chosen_device = load_baseline(name), choose_device(device)
    preset = preset or ("paper" if chosen_device.type == "cuda" else "cpu")
    values, seed = baseline.preset(preset), int(seed)
    # JSON has no infinity, and 0 says the same.
    settings = {k: 0 if k == "clip" and v == math.inf else v for k, v in (settings or {}).items()}
    if {"steps", "epochs"} & set(settings):  # either replaces the preset's whole budget
        values |= {"steps": 0, "epochs": 0}
    values |= settings
    resolved = resolve(baseline.model, values, f"The settings of {name}")
    if not 0 <= seed < 2**63:
        raise QGBenchError(f"The seed {seed} is out of range. Choose one from 0 up.")
    prepared = Prepared.open(data)
    if lacking := [split for split in SPLITS if split not in prepared.splits]:
        raise QGBenchError(f"{prepared.folder} has no {lacking[0]} split. A run needs all three.")
    folder = RunFolder(Path(out or f"runs/{prepared.name}/{name}.{preset}.seed{seed}"))
    used = DataUsed.of(prepared.manifest)
    plan = Plan(name, baseline.model, preset, seed, settings, resolved.flat(), used)
    if begun := folder.begun_with(plan, resolved.defaults()):
        log.warning(
            "The preset has changed since %s began, so it keeps its own settings.", folder.path
        )
        resolved = resolve(baseline.model, begun | settings, str(folder.record))
        plan = replace(plan, settings=resolved.flat())
    with running_on(chosen_device) as hardware:
        earlier = folder.check(plan, resolved.defaults())
        if earlier and earlier.finished:
            if not folder.predictions.exists():
                raise QGBenchError(
                    f"{folder.path} holds this run, finished, but {folder.predictions.name} is "
                    "gone. Put it back, or train again with another --out."
                )
            log.info("%s already holds this run, finished.", folder.path)
        else:
            require_writable(folder.path)
            cost = baseline.cost[preset] + (", before your overrides" if settings else "")
            where = f"{prepared.name}, on the {chosen_device.type.upper()}, in {folder.path}"
            log.info("Training %s (preset %s) on %s. Expect %s.", name, preset, where, cost)
            _run(plan, earlier, resolved, prepared, folder, hardware)
    if not hardware.leads:
        return Run(folder.path, None)
    scores = _score(folder, prepared)
    _warn_of_length(scores.protocols["row"].length_ratio)
    return Run(folder.path, scores)


def _warn_of_length(ratio: float | None) -> None:
    low, high = USUAL_LENGTH_RATIO
    if ratio is not None and not low <= ratio <= high:
        log.warning(
            "The questions are %.2f times as long as the references, which costs BLEU. Train for "
            "longer, or let dev choose among %s penalties with --set length_penalties=[…].",
            *(ratio, "higher" if ratio < low else "lower"),
        )


def _run(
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
    tables = as_json(system.tables).encode(errors="replace")
    record = RunRecord(
        **vars(plan),
        **{field.name: getattr(origin, field.name) for field in fields(Origin)},
        parameters=sum(tensor.numel() for tensor in system.model.parameters()),
        unproducible={"train": _unproducible(examples, system.codec.unknown)},
        hardware=hardware.describe(),
        versions={"qgbench": __version__, "torch": str(torch.__version__)},
        finished=False,
        checksums={folder.tables.name: hashlib.sha256(tables).hexdigest()},
    )
    if hardware.processes > 1:
        torch.distributed.barrier()  # everyone has looked at the folder before it changes
    with folder.claimed() if hardware.leads else nullcontext():
        if hardware.leads:
            if folder.check(plan, settings.defaults()) != earlier:
                raise QGBenchError(f"Another process has just trained in {folder.path}. Run again.")
            write_json(folder.record, RUN.table(record))
            write_bytes(folder.tables, tables)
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
    generator = system.generator(hardware, best["length_penalty"])
    decoded = predict(generator, rows, stored_checksum(folder.best), folder.decoded)
    write_predictions(folder.predictions, {row["id"]: decoded.questions[row["id"]] for row in rows})
    record.unproducible["test"] = _unproducible([r["example"] for r in rows], system.codec.unknown)
    record.checksums[folder.predictions.name] = sha256(folder.predictions)
    record.checksums[folder.best.name] = decoded.checkpoint
    finished = FinishedRun(
        **vars(replace(record, finished=True)),
        seconds=Clock(last["seconds"], decoded.clocks["seconds"]),
        processor_seconds=Clock(last["processor_seconds"], decoded.clocks["processor_seconds"]),
        dropped_placeholders=decoded.dropped_placeholders,
        trained=Trained(last["step"], last["examples"]),
        selected=best,
    )
    write_json(folder.record, RUN.table(finished))


def _unproducible(examples: Sequence[Example], unknown_id: int) -> dict[str, float]:
    """The percentage of gold tokens that the model can't produce, and of questions with one."""
    unknown = [example["target"].count(unknown_id) for example in examples]
    tokens = sum(len(example["target"]) - 1 for example in examples)
    questions = sum(map(bool, unknown))
    return {"tokens": 100 * sum(unknown) / tokens, "questions": 100 * questions / len(examples)}


def _score(folder: RunFolder, data: Prepared) -> Scores:
    metrics = None
    if not (find_spec("pycocoevalcap") and find_spec("snowballstemmer")):
        log.warning("METEOR's tables aren't installed here. Run `qgbench score` elsewhere for it.")
        metrics = ["bleu", "rouge-l"]
    scores = score(folder.path, data=data.folder, metrics=metrics)
    stored = folder.scores.read_bytes() if folder.scores.exists() else None
    # Figures from a host that has METEOR aren't given up for fewer.
    if stored is None or (not metrics and stored != as_json(scores.to_dict()).encode()):
        with folder.claimed():
            for spent in (folder.resume, folder.decoded):
                spent.unlink(missing_ok=True)
            write_json(folder.scores, scores.to_dict())
    return scores
