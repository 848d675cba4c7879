"""Training and decoding speed of the recurrent models, beside Joey NMT's model of the same size.

    python benchmarks/engine_speed.py PREPARED_FOLDER --joey OTHER_ENV/bin/python

The weights are untrained and no hypothesis may end early, so both sides decode as many steps.
"""

import argparse
import gc
import json
import subprocess
import tempfile
from itertools import islice
from pathlib import Path
from statistics import median

import torch
from decoder import QUESTION_STEPS, ROUNDS, Decoder, rate
from torch.utils.flop_counter import FlopCounterMode

from qgbench.data.store import Prepared
from qgbench.models.hardware import Hardware, choose_device, running_on
from qgbench.training.batches import training_order
from qgbench.training.memory import keeping_freed_memory
from qgbench.training.trainer import Trainer


class Bench(Decoder):
    def __init__(
        self, data: Prepared, hardware: Hardware, name: str, preset: str, rows: int = 0, **overrides
    ):
        super().__init__(data, hardware, name, preset, 128, **overrides)
        self.label = f"{name} {preset}" + " compiled" * self.settings.compile
        self.examples = [self.system.codec.encode(row) for row in self.rows]
        self.trainer = Trainer(self.system.model, self.examples, self.settings, hardware, 1)
        self.batches = self.typical_batches(
            self.scale * (rows or (768 if preset == "cpu" else 512))
        )
        # On a GPU, each shape is captured when it comes for the second time.
        self.train(self.batches * 2 if self.trainer.graphs else self.batches[:2])

    def typical_batches(self, rows: int) -> list[list[int]]:
        """Batches from an epoch, evenly spaced from its shortest to its longest."""
        size, count = self.settings.batch_size, rows // self.settings.batch_size
        epoch = list(islice(training_order(self.examples, size, 1), -(-len(self.examples) // size)))
        epoch.sort(key=lambda b: sum(len(ids) for i in b for ids in self.examples[i].values()))
        return [epoch[int((n + 0.5) * len(epoch) / count)] for n in range(count)]

    def train(self, batches: list[list[int]]) -> int:
        return int(sum(self.trainer.step(1, batch)[2] for batch in batches))

    def training_rate(self) -> float:
        with keeping_freed_memory(self.hardware.device):
            return rate(lambda: self.train(self.batches))

    def flops_per_example(self) -> float:
        """Of the matrix products, on the same batches. oneDNN's LSTM would hide its own."""
        with torch.backends.mkldnn.flags(False), FlopCounterMode(display=False) as counter:
            examples = self.train(self.batches)
        return counter.get_total_flops() / examples


def product_rate(device: torch.device, precision: str) -> float:
    size = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(size, size, device=device, dtype=getattr(torch, precision))
    return median(rate(lambda: 2 * size**3 * bool((matrix @ matrix).any())) for _ in range(7))


def joey_rates(bench: Bench, python: str) -> list[float]:
    task = bench.system.settings.flat() | {
        "words": len(bench.system.codec.words),
        "examples": [[e["source"], e["target"]] for e in bench.examples],
        "training_steps": len(bench.batches),
        "decoded": len(bench.to_decode),
        "decode_batch_size": len(next(bench.collated(bench.to_decode))["source"]),
        "decoding_steps": QUESTION_STEPS,
        "device": bench.hardware.device.type,
    }
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(task, file)
        file.flush()
        peer = Path(__file__).with_name("joey_peer.py")
        return json.loads(subprocess.check_output([python, peer, file.name]))


def report(bench: Bench, joey: str | None = None) -> None:
    ours, theirs = [], []
    for _ in range(ROUNDS):  # in turns, since a machine's speed drifts
        products = product_rate(bench.hardware.device, bench.trainer.precision)
        ours.append((bench.training_rate(), bench.decoding_rate(), products))
        theirs += [joey_rates(bench, joey)] if joey else []
    training, decoding, products = map(median, zip(*ours, strict=True))
    line = f"{bench.label:26} {training:7.1f} examples/s {decoding:7.1f} questions/s"
    line += f"   trained in {bench.trainer.precision}"
    if bench.hardware.device.type == "cpu" and not bench.settings.compile:
        share = training * bench.flops_per_example() / products
        line += f"   {share:.0%} of {products / 1e9:.0f} GFLOP/s"
    print(line, flush=True)
    if joey:
        peer = [median(column) for column in zip(*theirs, strict=True)]
        print(
            f"{'  Joey NMT':26} {peer[0]:7.1f} examples/s {peer[1]:7.1f} questions/s"
            f"   we are {training / peer[0]:.2f}× and {decoding / peer[1]:.2f}× as fast",
            flush=True,
        )


def main() -> None:
    gc.set_threshold(100_000)  # as the command line does
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--joey", help="a Python that has joeynmt installed")
    parser.add_argument("--device")
    parser.add_argument("--compile", action="store_true", help="also time compiled steps")
    arguments = parser.parse_args()
    data = Prepared.open(arguments.data)
    with running_on(choose_device(arguments.device)) as hardware:
        print(hardware)
        for preset in ("cpu", "paper"):
            report(Bench(data, hardware, "seq2seq", preset, no_repeat=0), arguments.joey)
        preset = "paper" if hardware.device.type == "cuda" else "cpu"
        for name in ("pointer-wt", "pointer", "ass2s"):
            report(Bench(data, hardware, name, preset))
            if arguments.compile and name != "pointer":
                report(Bench(data, hardware, name, preset, compile=True))


if __name__ == "__main__":
    main()
