"""The one training loop: log, select on dev, checkpoint, resume."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar, stopwatch
from qgbench.io.files import write_json_lines
from qgbench.training.checkpoints import load_checkpoint, save_checkpoint
from qgbench.training.selection import Selection
from qgbench.training.trainer import Trainer

log = logging.getLogger(__name__)

LOG_EVERY = 25
LogLine = dict[str, Any]  # as in log.jsonl
NO_STEPS: LogLine = dict.fromkeys(["step", "examples", "seconds", "processor_seconds"], 0)


class TrainingFiles:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.best = path / "model.safetensors"
        self.resume = path / "resume.safetensors"
        self.log = path / "log.jsonl"
        self.dev_predictions = path / "dev-predictions.jsonl"


def write_predictions(path: Path, questions: Mapping[str, str]) -> None:
    write_json_lines(path, ({"id": key, "prediction": text} for key, text in questions.items()))


def train(
    trainer: Trainer, files: TrainingFiles, evaluate: Callable[[], Selection]
) -> list[LogLine]:
    """Train to the end, leave the best weights on dev in `files.best`, and return the log."""
    history: list[LogLine] = []
    if files.resume.exists():
        history = load_checkpoint(files.resume, trainer.model, trainer.optimizer)
        log.info("Resuming after step %d.", history[-1]["step"])
    last = history[-1] if history else NO_STEPS
    total, settings, hardware = trainer.total_steps, trainer.settings, trainer.hardware
    evaluated_at = {
        math.ceil(total * (n + 1) / settings.evaluations) for n in range(settings.evaluations)
    }
    elapsed, examples = stopwatch(last["seconds"], last["processor_seconds"]), last["examples"]
    pending = []  # left on the device, so that a GPU needn't wait at each step

    def record(step: int, **figures: float) -> None:
        line: LogLine = {"step": step, "examples": examples, **figures}
        if step in evaluated_at:
            *scores, questions = result = evaluate()
            line["dev"] = dict(zip(Selection._fields, scores, strict=False))
            report = "Step %d of %d: dev BLEU-4 %.2f, length ratio %.2f, at length penalty %g"
            log.info(report, step, total, *scores)
            if result.bleu4 >= max(_dev_scores(history), default=0):
                write_predictions(files.dev_predictions, questions)
                save_checkpoint(files.best, trainer.model, {"step": step, **line["dev"]})
        history.append(line | elapsed())
        write_json_lines(files.log, history)  # first: a resumed run may have no step left
        if step and step in evaluated_at:
            save_checkpoint(files.resume, trainer.model, history, trainer.optimizer)

    if not total and hardware.leads:
        record(0)
    if _stopped_improving(history, settings.patience):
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
            examples += int(rows)
            bar.set_postfix_str(f"loss {loss / tokens:.3f}", refresh=False)
            if hardware.leads:
                record(step, loss=loss / tokens)
            if step in evaluated_at and hardware.leader_says(
                _stopped_improving(history, settings.patience)
            ):
                log.info("Dev BLEU-4 has stopped improving, so training ends at step %d.", step)
                break
    return history


def _dev_scores(history: Sequence[LogLine]) -> list[float]:
    return [line["dev"]["bleu4"] for line in history if "dev" in line]


def _stopped_improving(history: Sequence[LogLine], patience: int) -> bool:
    scores = _dev_scores(history)
    return 0 < patience < len(scores) and max(scores[-patience:]) <= max(scores[:-patience])


def _require_finite(loss: float, step: int, trainer: Trainer, check_weights: bool) -> None:
    weights = trainer.model.parameters() if check_weights else ()
    if not (math.isfinite(loss) and all(tensor.isfinite().all() for tensor in weights)):
        raise QGBenchError(
            f"The loss or the weights stopped being finite by step {step}. Checkpoints from before "
            "then are kept. Try a lower --set learning_rate=RATE, with another --out."
        )
