"""A prompted baseline's greedy decoding beside a plain batched `transformers` loop.

Usage: python benchmarks/prompted_speed.py BASELINE [--rows N], after `qgbench prepare squad`.
Both get the same prompts for dev rows, and stop at the model's end tokens.
"""

import argparse
import random
import time

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from qgbench.data.store import Prepared
from qgbench.decoding.predictor import Predictor
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.decoder_only import DecoderOnly
from qgbench.models.prompted.prompts import COLUMNS
from qgbench.runs.loading import load_generator
from qgbench.training.baselines import load_baseline

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("baseline")
parser.add_argument("--rows", type=int, default=384)
parser.add_argument("--batch", type=int, default=32, help="The plain loop's.")
options = parser.parse_args()

settings = load_baseline(options.baseline).preset("cpu") | {"beam": 1}
generator = load_generator(options.baseline, settings, Hardware(torch.device("cpu")))
rows = random.Random(0).sample(list(Prepared.open("squad").rows("dev", COLUMNS)), options.rows)
runs_on, codec = isinstance(generator.model, DecoderOnly), generator.codec
kind = AutoModelForCausalLM if runs_on else AutoModelForSeq2SeqLM
network = kind.from_pretrained(settings["weights"], dtype=torch.float32)


def ours():
    found = Predictor(generator, None).predict(rows, lambda done: None)
    return [next(iter(questions), "") for questions in found]


def plain():
    ends = generator.model.endings.ends.tolist() if runs_on else codec.end
    found, side = [], "left" if runs_on else "right"
    for first in range(0, len(rows), options.batch):
        part = rows[first : first + options.batch]
        ids = {"input_ids": [codec.encode(row)["source"] for row in part]}
        batch = codec.tokenizer.pad(ids, padding_side=side, return_tensors="pt")
        length = settings["max_length"] - 1  # ours counts the end
        made = network.generate(**batch, max_new_tokens=length, do_sample=False, eos_token_id=ends)
        found += map(codec.decode, part, made[:, runs_on * batch["input_ids"].size(1) :].tolist())
    return found


def timed(function):
    began = time.perf_counter()
    return function(), time.perf_counter() - began


(theirs, peer), (own, seconds) = timed(plain), timed(ours)
print(f"qgbench {len(rows) / seconds:.1f} questions/s, the loop {len(rows) / peer:.1f}: ", end="")
print(f"{peer / seconds:.2f} times as fast")
print(f"{sum(map(str.__eq__, own, theirs))} of {len(rows)} questions are the same.")
