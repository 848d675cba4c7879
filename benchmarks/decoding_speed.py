"""An encoder-decoder's beam search beside a batched `generate` loop, and beside other engines.

    python benchmarks/decoding_speed.py [--weights NAME ...] [--rows N] [--engines NAME ...]

It needs `qgbench prepare squad`, and for two of the engines `pip install ctranslate2`. Each engine
gets the prompts and settings of flan-t5's `cpu` preset on dev rows. Loading isn't timed.
"""

import argparse
import os
import random
import sys
import tempfile
from functools import partial

from measure import measure_work, report_work, show

import qgbench

LOOP_BATCH = 32
WEIGHTS = ["google-t5/t5-small", "facebook/bart-base", "google/flan-t5-base"]


def dev_rows(size):
    from qgbench.data.store import Prepared
    from qgbench.models.prompted.prompts import COLUMNS

    rows = list(Prepared.open("squad").rows("dev", COLUMNS))
    return random.Random(0).sample(rows, size)


def ours(generator, rows):
    def work():
        replies = {at: reply for batch in generator.ask(rows) for at, reply in batch.items()}
        return [next(iter(replies[at].questions), "") for at in range(len(rows))]

    return work


def torch_int8(generator, rows):
    from torch import nn
    from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

    quantize_dynamic(generator.model, {nn.Linear: per_channel_dynamic_qconfig}, inplace=True)
    return ours(generator, rows)


def loop(dtype, generator, rows):
    from transformers import AutoModelForSeq2SeqLM

    codec, settings = generator.codec, generator.settings
    network = AutoModelForSeq2SeqLM.from_pretrained(settings.weights, dtype=dtype)
    options = {
        "num_beams": settings.beam,
        "length_penalty": settings.length_penalties[0],
        "max_new_tokens": settings.max_length - 1,  # ours counts the end
        # BART's configuration has its own.
        "no_repeat_ngram_size": settings.no_repeat,
        "forced_eos_token_id": None,
    }

    def work():
        made = []
        for first in range(0, len(rows), LOOP_BATCH):
            ids = [codec.encode(row)["source"] for row in rows[first : first + LOOP_BATCH]]
            batch = codec.tokenizer.pad({"input_ids": ids}, return_tensors="pt")
            opens = generator.model.opens.expand(len(ids), -1)
            made += network.generate(**batch, decoder_input_ids=opens, **options).tolist()
        return list(map(codec.decode, rows, made))

    return work


def ctranslate(precision, generator, rows):
    import ctranslate2
    import torch

    codec, settings = generator.codec, generator.settings
    with tempfile.TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(settings.weights)
        converter.convert(folder, quantization=precision, force=True)
        translator = ctranslate2.Translator(folder, intra_threads=torch.get_num_threads())
    pieces = codec.tokenizer

    def work():
        results = translator.translate_batch(
            [pieces.convert_ids_to_tokens(codec.encode(row)["source"]) for row in rows],
            max_batch_size=LOOP_BATCH,
            beam_size=settings.beam,
            length_penalty=settings.length_penalties[0],
            max_decoding_length=settings.max_length - 1,
        )
        made = [pieces.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        return list(map(codec.decode, rows, made))

    return work


ENGINES = {
    "generate": partial(loop, "float32"),
    "generate-bfloat16": partial(loop, "bfloat16"),
    "qgbench": ours,
    "qgbench-float32": ours,
    "torch-int8": torch_int8,
    "ctranslate2-float32": partial(ctranslate, "float32"),
    "ctranslate2-int8": partial(ctranslate, "int8"),
}


def decode(engine, weights, size):
    import torch

    from qgbench.base.cpu import PRECISION_VARIABLE
    from qgbench.models.hardware import Hardware
    from qgbench.runs.loading import load_generator

    if engine != "qgbench":
        os.environ[PRECISION_VARIABLE] = "float32"
    generator = load_generator("flan-t5", {"weights": weights}, Hardware(torch.device("cpu")))
    if engine == "qgbench":
        print(f"qgbench decodes {size:,} rows in {generator.precision}.", file=sys.stderr)
    report_work(ENGINES[engine](generator, dev_rows(size)))


def report_quality(sides, size):
    ids = [row["id"] for row in dev_rows(size)]
    options = {"data": "squad", "split": "dev", "subset": True, "metrics": "bleu"}
    for name, side in sides.items():
        predictions = dict(zip(ids, side.output, strict=True))
        scores = qgbench.score(predictions, allow=["order", "language"], **options)
        same = sum(map(str.__eq__, side.output, sides["qgbench"].output))
        row = scores.protocols["row"]
        quality = f"{row.bleu4:7.2f} BLEU-4, length ratio {row.length_ratio:.2f}"
        print(f"  {name:28}{quality}, {same:,} equal to ours")


def main(weights, rows, engines, tenfold):
    def run(engine, size):
        options = ["--only", engine, "--weights", weights, "--rows", size]
        return measure_work(sys.executable, __file__, *options)

    sides = {engine: run(engine, rows) for engine in dict.fromkeys([*engines, "qgbench"])}
    show(f"Decoding {rows:,} rows with {weights}", sides, tenfold and run("qgbench", 10 * rows))
    report_quality(sides, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", nargs="+", default=WEIGHTS)
    parser.add_argument("--rows", type=int, default=64)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=["generate"])
    parser.add_argument("--tenfold", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--only", choices=ENGINES, help=argparse.SUPPRESS)
    options = vars(parser.parse_args())
    only = options.pop("only")
    for weights in options.pop("weights"):
        if only:
            decode(only, weights, options["rows"])
        else:
            main(weights, **options)
