"""Keep one of each thing that this version stores, for the tests of every later version.

    python scripts/freeze_release.py tests/releases/VERSION

It comes from the `sample` recipe and two German rows, with models cut down to a few kilobytes.
They train in float32, so that any processor gives their questions again.
"""

import csv
import os
import shutil
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np

import qgbench
from qgbench.base.cpu import PRECISION_VARIABLE
from qgbench.cli.main import main
from qgbench.decoding import predictor
from qgbench.io.files import write_json_lines
from qgbench.training import loop

SHORT = {"steps": 150, "evaluations": 2, "length_penalties": [1]}
SMALL = SHORT | {"embedding": 8, "hidden": 16, "feature": 4, "learning_rate": 0.03}
RUNS = {
    "pointer-wt": SMALL,
    "ass2s": SMALL,
    "unilm-wt": SHORT | {"layers": 1, "steps": 500},
    "t5": SHORT,
}
MADE_AGAIN = ("*.png", "*.html", "page.*", "README.md", "dev-predictions.jsonl", "*.lock", "own.*")
# A test-only set in another language, whose second answer isn't a span.
GERMAN = """context,question,answer,split
Die Fähre legt um acht Uhr ab.,Wann legt die Fähre ab?,um acht Uhr,test
Es stürmte. Die Fähre blieb im Hafen.,Warum blieb die Fähre im Hafen?,wegen des Sturms,test
"""


def command(line: str) -> None:
    main(line.split(), standalone_mode=False)


def train(name: str, out: str, **settings: int) -> None:
    options = {"data": "prepared", "preset": "smoke", "device": "cpu"}
    qgbench.run_baseline(name, settings=RUNS[name] | settings, out=out, **options)


def interrupting_at_checkpoint() -> AbstractContextManager[object]:
    """Stop training as Ctrl-C would, each time that it has saved what it needs to resume."""
    save = loop.save_checkpoint

    def save_and_stop(path: Path, *rest: object) -> None:
        save(path, *rest)
        if path.name == "resume.safetensors":
            raise KeyboardInterrupt

    return patch.object(loop, "save_checkpoint", save_and_stop)


def train_half() -> None:
    with interrupting_at_checkpoint(), suppress(KeyboardInterrupt):
        train("pointer-wt", "unfinished")


def decode_half() -> None:
    write = predictor.append_batch

    def write_and_stop(path: Path, value: object) -> None:
        write(path, value)
        raise KeyboardInterrupt

    stops = patch.object(predictor, "append_batch", write_and_stop)
    with stops, suppress(KeyboardInterrupt):
        train("pointer-wt", "half-decoded", decode_batch_size=24)


def trim_vectors() -> None:
    rows = zip(("who", "what", "the"), np.random.RandomState(0).randn(3, 300), strict=True)
    Path("own.txt").write_text("".join(f"{w} {' '.join(map(str, row))}\n" for w, row in rows))
    command("trim-vectors own.txt vectors.safetensors --data prepared")


def prompt_elsewhere() -> None:
    Path("own.csv").write_text(GERMAN, encoding="utf-8")
    command("prepare own.csv --column split=split --language de --out german")
    options = "--data prepared --eval-data german --preset cpu --device cpu"
    command(f"run-baseline flan-t5 {options} --set weights=google/flan-t5-small --out prompted")


def fill_in_study() -> None:
    files = "runs/pointer-wt/predictions.jsonl runs/ass2s/predictions.jsonl"
    command(f"study export {files} --data prepared --size 4 --out sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as sheet:
        header, *rows = csv.reader(sheet)
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows([header, *([*row[:-3], "A", "B", "tie"] for row in rows)])


def fill_other_board() -> None:
    """Store an entry by reference, an entry of sets, and an experiment's figures."""
    add = "leaderboard add --board other-board --data prepared --description Frozen"
    address = "--url https://example.org/predictions.jsonl --licence CC0 --credit qgbench"
    shutil.copy("runs/ass2s/predictions.jsonl", "own.jsonl")
    command(f"{add} own.jsonl --name referred {address}")
    pairs = qgbench.generate("prepared", Path("runs/ass2s"), device="cpu")
    write_json_lines(Path("own.jsonl"), pairs)
    command(f"{add} own.jsonl --name pairs --sample 2")
    command("reproduce word-transformation speed --train --preset smoke --board other-board")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    os.chdir(folder)
    os.environ[PRECISION_VARIABLE] = "float32"
    command("prepare sample --out prepared")
    for name in RUNS:
        train(name, f"runs/{name}")
    train_half()
    decode_half()
    trim_vectors()
    prompt_elsewhere()
    fill_in_study()
    command("leaderboard add runs/pointer-wt --data prepared")
    fill_other_board()
    for pattern in MADE_AGAIN:
        for made_again in Path().rglob(pattern):
            made_again.unlink()
