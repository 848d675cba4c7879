"""A baseline from prepared data to scored test predictions."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from qgbench.data.recipes import SPLITS
from qgbench.data.store import Prepared
from qgbench.errors import QGBenchError
from qgbench.files import StrPath, as_json, require_writable, write_json
from qgbench.models.base import Example
from qgbench.scoring.gold import prepared_gold
from qgbench.scoring.result import Scores
from qgbench.scoring.score import score
from qgbench.training.baselines import DEFAULT, load_baseline
from qgbench.training.checkpoints import load_checkpoint
from qgbench.training.decoding import Selection, decode, select_penalty
from qgbench.training.folder import RunFolder, write_predictions
from qgbench.training.hardware import Hardware, choose_device, running_on
from qgbench.training.loop import Entry, train
from qgbench.training.predicting import predict
from qgbench.training.settings import Settings, resolve
from qgbench.training.system import System, initialize, new_system, read_rows, stored_system
from qgbench.training.trainer import Trainer
from qgbench.version import __version__

log = logging.getLogger(__name__)

USUAL_LENGTH_RATIO = 0.8, 1.25


@dataclass(frozen=True)
class Run:
    folder: Path
    scores: Scores | None  # None in every `torchrun` process but the first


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
    values = baseline.preset(preset)
    if {"steps", "epochs"} & set(settings or {}):  # either replaces the preset's whole budget
        values |= {"steps": 0, "epochs": 0}
    values |= settings or {}
    resolved = resolve(baseline.model, values, f"The settings of {name}")
    if seed < 0:
        raise QGBenchError(f"The seed {seed} is negative. Choose one from 0 up.")
    prepared = Prepared.open(data)
    if lacking := [split for split in SPLITS if split not in prepared.splits]:
        raise QGBenchError(f"{prepared.folder} has no {lacking[0]} split. A run needs all three.")
    folder = RunFolder(Path(out or f"runs/{prepared.name}/{name}.{preset}.seed{seed}"))
    record = {
        "baseline": name,
        "model": baseline.model,
        "preset": preset,
        "seed": seed,
        "overrides": dict(settings or {}),
        "settings": resolved.flat(),
        "data": _describe(prepared),
    }
    with running_on(chosen_device) as hardware:
        earlier = folder.check(record, resolved.defaults())
        if earlier and earlier["finished"]:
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
            _run(record, earlier, resolved, prepared, folder, hardware)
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


def _describe(data: Prepared) -> dict[str, Any]:
    facts = ("rows", "fingerprint", "standard")
    return {
        **{key: data.manifest[key] for key in ("name", "key", "sources", "tagger", "versions")},
        "entities": data.manifest["recipe"]["entities"],
        "splits": {name: {k: split[k] for k in facts} for name, split in data.splits.items()},
    }


def _run(
    record: dict[str, Any],
    earlier: dict[str, Any] | None,
    settings: Settings,
    data: Prepared,
    folder: RunFolder,
    hardware: Hardware,
) -> None:
    rows = read_rows(data, "train", settings)
    if earlier and folder.resume.exists():
        system, record = stored_system(settings, folder), earlier | record
    else:
        system = new_system(settings, rows, record["seed"])
        record |= initialize(system)
    examples = [system.codec.encode(row) for row in rows]
    del rows
    system.model.to(hardware.device)
    trainer = Trainer(system.model, examples, settings.training, hardware, record["seed"])
    record |= {
        "parameters": sum(tensor.numel() for tensor in system.model.parameters()),
        "unproducible": {"train": _unproducible(examples, system.codec.unknown)},
        "hardware": hardware.describe(),
        "versions": {"qgbench": __version__, "torch": torch.__version__},
        "finished": False,
    }
    if hardware.processes > 1:
        torch.distributed.barrier()  # everyone has looked at the folder before it changes
    with folder.claimed() if hardware.leads else nullcontext():
        if hardware.leads:
            if folder.check(record, settings.defaults()) != earlier:
                raise QGBenchError(f"Another process has just trained in {folder.path}. Run again.")
            folder.write_record(record)
            write_json(folder.tables, system.tables)
        history = _train(system, trainer, data, folder)
        if hardware.leads:
            _test(system, data, folder, hardware, record, history)


def _train(system: System, trainer: Trainer, data: Prepared, folder: RunFolder) -> list[Entry]:
    settings, penalties = trainer.settings, trainer.settings.length_penalties
    rows = read_rows(data, "dev", system.settings)
    # The same rows for every model and seed.
    order = np.random.RandomState(0).permutation(len(rows))
    chosen = sorted(order[: settings.dev_rows or None].tolist())
    rows, gold = [rows[index] for index in chosen], prepared_gold(data, "dev").select(chosen)

    def evaluate() -> Selection:
        questions = decode(system.model, system.codec, rows, settings, trainer.hardware, penalties)
        return select_penalty(questions, penalties, gold)

    return train(trainer, folder, evaluate, gold.ids)


def _test(
    system: System,
    data: Prepared,
    folder: RunFolder,
    hardware: Hardware,
    record: dict[str, Any],
    history: Sequence[Entry],
) -> None:
    if find_spec("matplotlib"):  # a bare GPU host may lack it
        from qgbench.training.curve import plot_curve

        plot_curve(history, f"{record['baseline']} ({record['preset']}), {data.name}", folder.curve)
    best = load_checkpoint(folder.best, system.model)
    rows = read_rows(data, "test", system.settings)
    decoded = predict(system, rows, folder, hardware, best["length_penalty"])
    for clock, seconds in decoded.clocks.items():
        record[clock] = {"training": history[-1][clock], "decoding": seconds}
    ids = [row["id"] for row in rows]
    write_predictions(folder.predictions, ids, map(decoded.questions.__getitem__, ids))
    examples = [system.codec.encode(row) for row in rows]
    record["unproducible"]["test"] = _unproducible(examples, system.codec.unknown)
    record["dropped_placeholders"] = decoded.dropped_placeholders
    progress = {name: history[-1][name] for name in ("step", "examples")}
    folder.write_record(record | {"finished": True, "trained": progress, "selected": best})


def _unproducible(examples: Sequence[Example], unknown_id: int) -> dict[str, float]:
    """The percentage of gold tokens that the model can't produce, and of questions with one."""
    unknown = [example["target"].count(unknown_id) for example in examples]
    tokens = sum(len(example["target"]) - 1 for example in examples)
    questions = sum(map(bool, unknown))
    return {"tokens": 100 * sum(unknown) / tokens, "questions": 100 * questions / len(examples)}


def _score(folder: RunFolder, data: Prepared) -> Scores:
    metrics = None
    if not (find_spec("pycocoevalcap") and find_spec("Stemmer")):
        log.warning("METEOR's tables aren't installed here. Run `qgbench score` elsewhere for it.")
        metrics = ["bleu", "rouge-l"]
    scores = score(folder.predictions, data=data.folder, split="test", metrics=metrics)
    stored = folder.scores.read_bytes() if folder.scores.exists() else None
    # Figures from a host that has METEOR aren't given up for fewer.
    if stored is None or (not metrics and stored != as_json(scores.to_dict()).encode()):
        with folder.claimed():
            for spent in (folder.resume, folder.decoded):
                spent.unlink(missing_ok=True)
            write_json(folder.scores, scores.to_dict())
    return scores
