"""BERTScore beside the `bert-score` package: the largest difference, and the time.

Usage: python benchmarks/bertscore_speed.py [--model NAME], after `qgbench prepare squad`.
The rows are those of the leaderboard's t5 entry. Both sides start from the model's name.
"""

import argparse
import time
from pathlib import Path
from statistics import median

import bert_score
import numpy as np
import pandas as pd

import qgbench
from qgbench.io.files import bundled
from qgbench.metrics.bertscore import MODEL, BertScore
from qgbench.metrics.embeddings import LAYERS
from qgbench.metrics.metric import Segment

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default=MODEL)
parser.add_argument("--rows", type=int, default=500)
parser.add_argument("--turns", type=int, default=3)
options = parser.parse_args()

entry = pd.read_json(bundled("leaderboard") / "squad/t5.cpu.seed1/predictions.jsonl.gz", lines=True)
rows = qgbench.load("squad", "test").merge(entry, on="id").sample(options.rows, random_state=0)
asked, gold = rows.prediction.tolist(), rows.question.tolist()


def ours():
    segments = [Segment(text, (reference,)) for text, reference in zip(asked, gold, strict=True)]
    return BertScore(bertscore_model=options.model).count(segments)[:, :3]


def theirs():
    layer = LAYERS[Path(options.model).name]
    return np.column_stack(bert_score.score(asked, gold, options.model, layer, device="cpu"))


seconds, scores = {ours: [], theirs: []}, {}
for _ in range(options.turns):
    for side, times in seconds.items():
        began = time.perf_counter()
        scores[side] = side()
        times.append(time.perf_counter() - began)
own, peer = map(median, seconds.values())
print(f"qgbench {own:.1f} s, bert-score {peer:.1f} s: {peer / own:.2f} times as fast")
print(f"The largest difference is {np.abs(scores[ours] - scores[theirs]).max():.1e}.")
