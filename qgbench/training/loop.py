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
    settings = trainer.settings
    hardware = trainer.hardware
    history = _History(trainer, files)
    evaluated_at = {
        math.ceil(trainer.total_steps * number / settings.evaluations)
        for number in range(1, settings.evaluations + 1)
    }
    if not trainer.total_steps and hardware.leads:
        history.record({"step": 0, "examples": 0}, evaluate())
    if _stopped_improving(history.lines, settings.patience):
        return history.lines

    examples = history.start["examples"]
    pending = []  # left on the device, so that a GPU needn't wait at each step
    with progress_bar("Training", trainer.total_steps, "step", history.start["step"]) as bar:
        for step, totals in trainer.steps(history.start["step"]):
            pending.append(totals)
            bar.update()
            evaluates = step in evaluated_at
            if step % LOG_EVERY and not evaluates:
                continue
            loss, tokens, rows, *terms = torch.stack(pending).sum(0).tolist()
            pending.clear()
            _require_finite(loss + sum(terms), step, trainer, check_weights=evaluates)
            examples += int(rows)
            bar.set_postfix_str(f"loss {loss / tokens:.3f}", refresh=False)
            if hardware.leads:
                line: LogLine = {"step": step, "examples": examples, "loss": loss / tokens}
                if terms:
                    means = (term / rows for term in terms)
                    line["terms"] = dict(zip(trainer.term_names, means, strict=True))
                history.record(line, evaluate() if evaluates else None)
            stops = _stopped_improving(history.lines, settings.patience)
            if evaluates and hardware.leader_says(stops):
                log.info("Dev BLEU-4 has stopped improving, so training ends at step %d.", step)
                break
    return history.lines


class _History:
    """The training log, and the checkpoints that go with it. Creating one resumes the trainer."""

    def __init__(self, trainer: Trainer, files: TrainingFiles) -> None:
        self._trainer = trainer
        self._files = files
        self.lines: list[LogLine] = []
        self.start = NO_STEPS
        if files.resume.exists():
            self.lines = load_checkpoint(files.resume, trainer.model, trainer.optimizer)
            self.start = self.lines[-1]
            log.info("Resuming after step %d.", self.start["step"])
        self._elapsed = stopwatch(self.start["seconds"], self.start["processor_seconds"])

    def record(self, line: LogLine, on_dev: Selection | None) -> None:
        """Add a line. After an evaluation, also save what a later run needs to resume."""
        if on_dev:
            line = line | {"dev": self._keep_if_best(line["step"], on_dev)}
        self.lines.append(line | self._elapsed())
        write_json_lines(self._files.log, self.lines)  # first: a resumed run may have no step left
        if on_dev and line["step"]:
            trainer = self._trainer
            save_checkpoint(self._files.resume, trainer.model, self.lines, trainer.optimizer)

    def _keep_if_best(self, step: int, on_dev: Selection) -> dict[str, float]:
        figures = {
            "bleu4": on_dev.bleu4,
            "length_ratio": on_dev.length_ratio,
            "length_penalty": on_dev.length_penalty,
        }
        report = "Step %d of %d: dev BLEU-4 %.2f, length ratio %.2f, at length penalty %g"
        log.info(report, step, self._trainer.total_steps, *figures.values())
        if on_dev.bleu4 >= max(_dev_scores(self.lines), default=0):
            write_predictions(self._files.dev_predictions, on_dev.questions)
            save_checkpoint(self._files.best, self._trainer.model, {"step": step, **figures})
        return figures


def _dev_scores(history: Sequence[LogLine]) -> list[float]:
    return [line["dev"]["bleu4"] for line in history if "dev" in line]


def _stopped_improving(history: Sequence[LogLine], patience: int) -> bool:
    """Whether the last `patience` evaluations all failed to beat the best before them."""
    scores = _dev_scores(history)
    return 0 < patience < len(scores) and max(scores[-patience:]) <= max(scores[:-patience])


def _require_finite(loss: float, step: int, trainer: Trainer, check_weights: bool) -> None:
    weights = trainer.model.parameters() if check_weights else ()
    if not (math.isfinite(loss) and all(tensor.isfinite().all() for tensor in weights)):
        raise QGBenchError(
            f"The loss or the weights stopped being finite by step {step}. Checkpoints from before "
            "then are kept. Try a lower --set learning_rate=RATE, with another --out."
        )
