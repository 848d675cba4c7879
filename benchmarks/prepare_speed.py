"""`qgbench prepare squad` against calling spaCy's default pipeline on each row.

python benchmarks/prepare_speed.py SQUAD_FOLDER [OUT]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import spacy
from measure import measure

from qgbench.annotate.spacy_models import find_model
from qgbench.annotate.taggers import SPACY_MODEL
from qgbench.data.store import Prepared

SAMPLE_ROWS = 2000


def main(source: str, out: Path) -> None:
    if out.exists():
        raise SystemExit(f"{out} exists, so there would be nothing to time")
    model = find_model(SPACY_MODEL)
    command = [
        sys.executable,
        "-m",
        "qgbench",
        "prepare",
        "squad",
        "--source",
        source,
        "--out",
        out,
    ]
    ours, again = measure(*command), measure(*command)

    data = Prepared(out)
    rows = [row for split in data.splits for row in data.rows(split, ["passage", "question"])]
    nlp = spacy.load(model)
    began = time.perf_counter()
    for row in random.Random(0).sample(rows, SAMPLE_ROWS):
        nlp(row["passage"])
        nlp(row["question"])
    peer = (time.perf_counter() - began) * len(rows) / SAMPLE_ROWS

    print(f"spaCy on each row    {peer:6.0f} s (scaled up from {SAMPLE_ROWS:,} rows)")
    print(f"qgbench prepare      {ours.seconds:6.0f} s {ours.megabytes:6.0f} MB")
    print(f"the same, unchanged  {again.seconds:6.1f} s")
    print(f"{len(rows):,} rows: {peer / ours.seconds:.1f}× as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2] if sys.argv[2:] else f"{folder}/squad"))
