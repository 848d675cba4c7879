"""`qgbench correlate` beside SciPy's bootstrap of the same coefficients, and at ten times the size.

python benchmarks/correlate_speed.py [--passages N]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measure, show

PER_PASSAGE = 6
SCORES = ["bleu", "meteor", "rouge"]
RATINGS = ["fluency", "answerability"]


def write_table(path: Path, size: int) -> None:
    random = np.random.RandomState(0)
    rows = np.arange(size)
    quality = random.rand(size)
    table = {"question": "Why?", "passage": [f"Text {row // PER_PASSAGE}." for row in rows]}
    table |= {name: quality + random.rand(size) for name in SCORES}
    table |= {name: (3 * quality + random.rand(size)).round() for name in RATINGS}
    pd.DataFrame(table).to_csv(path, index=False)


def with_scipy(path: str) -> None:
    """Draw whole passages 1,000 times, as a user of SciPy would."""
    from scipy import stats

    table = pd.read_csv(path)
    passages = np.arange(len(table)).reshape(-1, PER_PASSAGE)
    for score in SCORES:
        for rating in RATINGS:
            x, y = table[[score, rating]].to_numpy().T

            def coefficients(
                drawn: np.ndarray, x: np.ndarray = x, y: np.ndarray = y
            ) -> list[float]:
                rows = passages[drawn].ravel()
                tests = (stats.pearsonr, stats.spearmanr, stats.kendalltau)
                return [test(x[rows], y[rows]).statistic for test in tests]

            numbers = np.arange(len(passages))
            stats.bootstrap([numbers], coefficients, n_resamples=1000, method="percentile")


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_table(small, rows)
        write_table(large, 10 * rows)
        ours = [sys.executable, "-m", "qgbench", "correlate"]
        sides = {"SciPy": measure(sys.executable, __file__, "--peer", small)}
        sides["qgbench"] = measure(*ours, small)
        show(f"Correlating {rows:,} rows", sides, measure(*ours, large))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=500)
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        with_scipy(options.peer)
    else:
        main(options.passages * PER_PASSAGE)
