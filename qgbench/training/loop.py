"""The one training loop: log, select on dev, checkpoint, resume."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch

from qgbench.errors import QGBenchError
from qgbench.progress import progress_bar
from qgbench.training.checkpoints import load_checkpoint, save_checkpoint
from qgbench.training.decoding import Selection
from qgbench.training.folder import RunFolder, write_json_lines, write_predictions
from qgbench.training.hardware import stopwatch
from qgbench.training.trainer import Trainer

log = logging.getLogger(__name__)

LOG_EVERY = 25
Entry = dict[str, Any]  # a line of the training log


def train(
    trainer: Trainer, folder: RunFolder, evaluate: Callable[[], Selection], dev_ids: Sequence[str]
) -> list[Entry]:
    """Train to the end, leave the best weights on dev in the folder, and return the log."""
    history: list[Entry] = []
    if folder.resume.exists():
        history = load_checkpoint(folder.resume, trainer.model, trainer.optimizer)
        log.info("Resuming after step %d.", history[-1]["step"])
    last: Entry = history[-1] if history else defaultdict(int)
    total, rounds = trainer.total_steps, trainer.settings.evaluations
    evaluated_at = {math.ceil(total * number / rounds) for number in range(1, rounds + 1)}
    elapsed, examples = stopwatch(last["seconds"], last["processor_seconds"]), last["examples"]
    pending = []  # left on the device, so that a GPU needn't wait at each step

    if not total and trainer.hardware.leads:
        dev = _select(trainer, folder, evaluate(), dev_ids, history, 0)
        history.append({"step": 0, "examples": 0, "dev": dev} | elapsed())
        write_json_lines(folder.log, history)
        return history

    if _stopped_improving(history, trainer.settings.patience):
        return history
    with progress_bar("Training", total, "step", last["step"]) as bar:
        for step, totals in trainer.steps(last["step"]):
            pending.append(totals)
            bar.update()
            if step % LOG_EVERY and step not in evaluated_at:
                continue
            loss, tokens, rows = torch.stack(pending).sum(0).tolist()
            pending.clear()
            _require_finite(loss, step, trainer, check_weights=step in evaluated_at)
            if trainer.hardware.leads:
                examples += int(rows)
                entry: Entry = {"step": step, "examples": examples, "loss": loss / tokens}
                bar.set_postfix_str(f"loss {entry['loss']:.3f}", refresh=False)
                if step in evaluated_at:
                    entry["dev"] = _select(trainer, folder, evaluate(), dev_ids, history, step)
                history.append(entry | elapsed())
                write_json_lines(folder.log, history)  # first: a resumed run may have no step left
                if step in evaluated_at:
                    save_checkpoint(folder.resume, trainer.model, history, trainer.optimizer)
            if step in evaluated_at and trainer.hardware.leader_says(
                _stopped_improving(history, trainer.settings.patience)
            ):
                log.info("Dev BLEU-4 has stopped improving, so training ends at step %d.", step)
                break
    return history


def _stopped_improving(history: Sequence[Entry], patience: int) -> bool:
    scores = [entry["dev"]["bleu4"] for entry in history if "dev" in entry]
    return 0 < patience < len(scores) and max(scores[-patience:]) <= max(scores[:-patience])


def _select(
    trainer: Trainer,
    folder: RunFolder,
    result: Selection,
    dev_ids: Sequence[str],
    history: Sequence[Entry],
    step: int,
) -> Entry:
    dev = {name: getattr(result, name) for name in ("bleu4", "length_ratio", "length_penalty")}
    log.info(
        "Step %d of %d: dev BLEU-4 %.2f, length ratio %.2f, at length penalty %g",
        *(step, trainer.total_steps, *dev.values()),
    )
    if all(result.bleu4 >= entry["dev"]["bleu4"] for entry in history if "dev" in entry):
        write_predictions(folder.dev_predictions, dev_ids, result.questions)
        save_checkpoint(folder.best, trainer.model, {"step": step, **dev})
    return dev


def _require_finite(loss: float, step: int, trainer: Trainer, check_weights: bool) -> None:
    weights = trainer.model.parameters() if check_weights else ()
    if not (math.isfinite(loss) and all(tensor.isfinite().all() for tensor in weights)):
        raise QGBenchError(
            f"The loss or the weights stopped being finite by step {step}. Checkpoints from before "
            "then are kept. Try a lower --set learning_rate=RATE, with another --out."
        )
