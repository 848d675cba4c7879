"""BERTScore beside the `bert-score` package, each as a whole process: time, memory and scores.

Usage: python benchmarks/bertscore_speed.py [--model NAME] [--rows N], after `qgbench prepare
squad`. The rows are those of the leaderboard's t5 entry, and qgbench also scores ten times as many.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from measure import Measured, measure

import qgbench
from qgbench.io.files import bundled
from qgbench.metrics.bertscore import MODEL
from qgbench.metrics.embeddings import LAYERS

OURS = """
import json, sys
from qgbench.metrics.bertscore import BertScore
from qgbench.metrics.metric import Segment
file, model, layer = sys.argv[1:]
segments = [Segment(asked, (gold,)) for asked, gold in json.load(open(file))]
counts = BertScore(bertscore_model=model, bertscore_layer=int(layer)).count(segments)
print(json.dumps(counts[:, 2].tolist()))
"""
# The package asks for RoBERTa's leading space in a way that only `transformers` 4 obeys.
PEER = """
import json, sys
import bert_score
from transformers import AutoTokenizer
file, model, layer = sys.argv[1:]
bert_score.scorer.get_tokenizer = lambda *_: AutoTokenizer.from_pretrained(
    model, add_prefix_space=True
)
asked, gold = map(list, zip(*json.load(open(file))))
scorer = bert_score.BERTScorer(model_type=model, num_layers=int(layer))
print(json.dumps(scorer.score(asked, gold)[2].tolist()))
"""


def run(code: str, pairs: list[list[str]], model: str) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pairs.json")
        file.write_text(json.dumps(pairs))
        return measure(sys.executable, "-c", code, file, model, LAYERS[Path(model).name])


def main(model: str, rows: int, turns: int) -> None:
    file = bundled("leaderboard") / "squad/t5.cpu.seed1/predictions.jsonl.gz"
    table = qgbench.load("squad", "test").merge(pd.read_json(file, lines=True), on="id")
    pairs = table.sample(10 * rows, random_state=0)[["prediction", "question"]].to_numpy().tolist()
    theirs = []
    ours = []
    for _ in range(turns):
        theirs.append(run(PEER, pairs[:rows], model))
        ours.append(run(OURS, pairs[:rows], model))
    sides = {"bert-score": theirs, "qgbench": ours, "qgbench, 10× rows": [run(OURS, pairs, model)]}
    seconds = {name: median(each.seconds for each in runs) for name, runs in sides.items()}
    for name, runs in sides.items():
        print(f"{name:18} {seconds[name]:7.1f} s {max(each.megabytes for each in runs):6.0f} MB")
    gap = np.abs(np.subtract(json.loads(ours[0].output), json.loads(theirs[0].output))).max()
    speed = seconds["bert-score"] / seconds["qgbench"]
    print(f"{rows:,} rows: {speed:.2f}× as fast; the largest difference in F1 is {gap:.1e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--turns", type=int, default=3)
    main(**vars(parser.parse_args()))
