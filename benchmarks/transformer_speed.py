"""The Transformers: their budgets, UniLM's cache, and `t5` beside `generate`.

    python benchmarks/transformer_speed.py PREPARED_FOLDER --t5-run RUN_FOLDER

No hypothesis may end early, so both sides decode as many steps. With a trained `t5` run, each
search is also timed under its own stopping rule.
"""

import argparse
import gc
from pathlib import Path

from decoder import QUESTION_STEPS, Decoder, in_turns, rate
from engine_speed import Bench, product_rate
from uncached import Uncached

from qgbench.data.store import Prepared
from qgbench.models.hardware import choose_device, running_on
from qgbench.runs.loading import load_generator
from qgbench.training.precision import choose_precision

BERT = {"weights": "google-bert/bert-base-cased", "layers": 0}


def report(label: str, ours: float, peer: str, theirs: float) -> None:
    line = f"{label}: {ours:.2f} questions/s, {peer} {theirs:.2f}, so {ours / theirs:.2f}× as fast"
    print(line, flush=True)


def report_training(bench: Bench) -> None:
    speed, settings = bench.training_rate(), bench.settings
    minutes = settings.steps * settings.batch_size / speed / 60
    print(f"{bench.label}: {speed:.2f} examples/s, so {minutes:.0f} minutes; ", end="")
    print(f"{bench.decoding_rate():.2f} questions/s at beam {settings.beam}", flush=True)


def report_cache(unilm: Decoder) -> None:
    uncached = Uncached(unilm.model)
    ours, theirs = in_turns(unilm.decoding_rate, lambda: unilm.decoding_rate(uncached))
    report(f"unilm at beam {unilm.settings.beam}", ours, "uncached", theirs)


def generating_rate(t5: Decoder, network, examples, **options) -> float:
    def work() -> int:
        with t5.hardware.autocast():
            for batch in t5.collated(examples):
                inputs = {"input_ids": batch["source"], "attention_mask": batch["real_source"]}
                network.generate(**inputs, **options).tolist()
        return len(examples)

    return rate(work)


def report_fixed_steps(t5: Decoder) -> None:
    t5.model.initialize()
    steps = {"min_new_tokens": QUESTION_STEPS, "max_new_tokens": QUESTION_STEPS}
    options = steps | {"num_beams": t5.settings.beam}
    ours, theirs = in_turns(
        t5.decoding_rate, lambda: generating_rate(t5, t5.model.network, t5.to_decode, **options)
    )
    report(
        f"t5 on a {t5.system.settings.model.input} at beam {t5.settings.beam}",
        ours,
        "generate",
        theirs,
    )


def report_trained(t5: Decoder, folder: Path, data: Prepared, beam: int) -> None:
    generator = load_generator(folder, {"beam": beam}, t5.hardware)
    codec, model, training = generator.codec, generator.model.eval(), generator.settings
    rows = list(data.rows("dev"))[::165]
    (penalty,) = training.length_penalties
    options = {"num_beams": training.beam, "max_new_tokens": training.max_length}
    ours, theirs = in_turns(
        lambda: rate(lambda: sum(map(len, generator.ask(rows)))),
        lambda: generating_rate(t5, model.network, list(map(codec.encode, rows)), **options),
    )
    report(f"trained t5 at beam {training.beam}, penalty {penalty:g}", ours, "generate", theirs)


def main() -> None:
    gc.set_threshold(100_000)  # as the command line does
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--t5-run", type=Path)
    parser.add_argument("--device")
    arguments = parser.parse_args()
    data = Prepared.open(arguments.data)
    with running_on(choose_device(arguments.device)) as hardware:
        precision = choose_precision("auto", hardware)
        products = product_rate(hardware.device, precision)
        print(f"{hardware}: {products / 1e9:.0f} GFLOP/s in {precision}")
        for name in ("unilm", "unilm-wt", "t5"):
            report_training(Bench(data, hardware, name, "cpu", rows=64))
        report_fixed_steps(Decoder(data, hardware, "t5", "paper", 16))
        for beam in (1, 4):
            report_fixed_steps(t5 := Decoder(data, hardware, "t5", "cpu", 64, beam=beam))
        for beam in (1, 3) if arguments.t5_run else ():
            report_trained(t5, arguments.t5_run, data, beam)
        report_cache(Decoder(data, hardware, "unilm", "cpu", 8, beam=3, **BERT))


if __name__ == "__main__":
    main()
