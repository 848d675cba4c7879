"""On a GPU, at the `paper` presets: the eager and the graphed step, and decoding few and many rows.

    python benchmarks/gpu_speed.py PREPARED_FOLDER [BASELINE...] [--bert FOLDER] [--t5 FOLDER]

Both steps train on the same batches, from the same random weights. No hypothesis may end early.
"""

import argparse
import gc
import time
from copy import deepcopy
from dataclasses import replace
from itertools import islice

import torch
from decoder import Decoder, in_turns, rate

from qgbench.data.store import Prepared
from qgbench.models.hardware import choose_device, running_on
from qgbench.training.batches import training_order
from qgbench.training.trainer import Trainer

BASELINES = ["pointer-wt", "pointer", "ass2s", "seq2seq-ap", "unilm-wt", "unilm", "t5"]
STEPS, DECODED_ROWS = 24, 512


def step_times(bench: Decoder) -> list[float]:
    """Milliseconds of an eager and a graphed step, and seconds to capture a graph."""
    examples = [bench.system.codec.encode(row) for row in bench.rows]
    batches = list(islice(training_order(examples, bench.settings.batch_size, 1), STEPS))
    eager, graphed = (
        Trainer(
            deepcopy(bench.model).to(bench.hardware.device), examples, settings, bench.hardware, 1
        )
        for settings in (replace(bench.settings, cuda_graphs=False), bench.settings)
    )

    def milliseconds(trainer: Trainer) -> float:
        def train() -> int:
            totals = [trainer.step(number, batch) for number, batch in enumerate(batches, 1)]
            return int(torch.stack(totals)[:, 2].count_nonzero())

        return 1000 / rate(train)

    milliseconds(eager)
    began = time.perf_counter()
    milliseconds(graphed), milliseconds(graphed)  # a shape is captured when it comes again
    set_up = (time.perf_counter() - began) / max(1, len(graphed.graphs.captured))
    return [*in_turns(lambda: milliseconds(eager), lambda: milliseconds(graphed)), set_up]


def decoding_rates(bench: Decoder) -> list[float]:
    def at_once(rows: int) -> float:
        bench.settings = replace(bench.settings, decode_batch_size=rows)
        return bench.decoding_rate()

    bench.to_decode = bench.to_decode[:DECODED_ROWS]
    return in_turns(lambda: at_once(64), lambda: at_once(0))


def main() -> None:
    gc.set_threshold(100_000)  # as the command line does
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("baselines", nargs="*", default=BASELINES)
    parser.add_argument("--bert", default="google-bert/bert-base-cased", help="for its shape")
    parser.add_argument("--t5", default="google-t5/t5-small", help="for its shape")
    arguments = parser.parse_args()
    data = Prepared.open(arguments.data)
    weights = {"unilm": arguments.bert, "unilm-wt": arguments.bert, "t5": arguments.t5}
    with running_on(choose_device("cuda")) as hardware:
        print(hardware)
        for name in arguments.baselines:
            overrides = {"weights": weights[name]} if name in weights else {}
            bench = Decoder(data, hardware, name, "paper", DECODED_ROWS, **overrides)
            (eager, graphed, set_up), (few, many) = step_times(bench), decoding_rates(bench)
            print(
                f"{name:11} eager {eager:5.1f} ms, graphed {graphed:5.1f} ms "
                f"({eager / graphed:.1f}×, {set_up:.2f} s to set up a shape); questions/s: "
                f"{few:,.0f} at 64 rows, {many:,.0f} at {bench.model.gpu_decode_rows}",
                flush=True,
            )


if __name__ == "__main__":
    main()
