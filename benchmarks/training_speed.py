"""Training on a CPU, beside Hugging Face's `Trainer` with its defaults.

    python benchmarks/training_speed.py PREPARED_FOLDER [BASELINE...]

Both sides get the same network, rows and batch size, and as many steps. The `Trainer` runs in
float32 on batches in random order, as it does unless it is told otherwise. With `--float32` the
other side is our own trainer in that precision.
"""

import argparse
import gc
import math
import tempfile
import time
from copy import deepcopy
from functools import partial
from unittest.mock import patch

import torch
import transformers
from decoder import in_turns
from engine_speed import Bench

from qgbench.data.store import Prepared
from qgbench.models.base import collate
from qgbench.models.hardware import Hardware

CPU = Hardware(torch.device("cpu"))


class WithLoss(torch.nn.Module):
    """One of our models, called as the `Trainer` calls one."""

    def __init__(self, model: torch.nn.Module):
        super().__init__()
        self.model = model

    def forward(self, batch):
        log_p, counted = self.model(batch)
        return {"loss": -log_p[counted].mean()}


class StepClock(transformers.TrainerCallback):
    def __init__(self):
        self.ends = []

    def on_step_end(self, *_, **__):
        self.ends.append(time.perf_counter())


def peer_rate(bench: Bench) -> float:
    """Examples a second, leaving out the set-up and the first step."""
    size = bench.settings.batch_size
    steps = len(bench.batches)
    clock = StepClock()
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=size,
            max_steps=steps + 1,
            use_cpu=True,
            remove_unused_columns=False,
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(
            WithLoss(deepcopy(bench.model)),
            arguments,
            data_collator=lambda examples: {"batch": collate(examples, CPU.device)},
            train_dataset=bench.examples,
            callbacks=[clock],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return steps * size / (clock.ends[-1] - clock.ends[0])


def float32_rate(bench: Bench) -> float:
    with patch.object(bench.trainer, "precision", "float32"):
        return bench.training_rate()


def main() -> None:
    gc.set_threshold(100_000)  # as the command line does
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("baselines", nargs="*", default=["unilm-wt", "unilm", "t5"])
    parser.add_argument("--rows", type=int, default=128, help="examples in each timing")
    parser.add_argument("--float32", action="store_true", help="in place of the Trainer")
    arguments = parser.parse_args()
    other, other_rate = ("float32", float32_rate) if arguments.float32 else ("Trainer", peer_rate)
    data = Prepared.open(arguments.data)
    print(CPU)
    for name in arguments.baselines:
        bench = Bench(data, CPU, name, "cpu", rows=arguments.rows)
        ours, theirs = in_turns(bench.training_rate, partial(other_rate, bench))
        minutes = math.ceil(bench.settings.steps * bench.settings.batch_size / ours / 60)
        print(
            f"{name} in {bench.trainer.precision}: {ours:.1f} examples/s, {other} "
            f"{theirs:.1f}, so {ours / theirs:.2f}× as fast. The preset takes {minutes} minutes.",
            flush=True,
        )


if __name__ == "__main__":
    main()
