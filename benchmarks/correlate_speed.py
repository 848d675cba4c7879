"""`qgbench correlate` beside SciPy's bootstrap of the same coefficients, and at ten times the size.

python benchmarks/correlate_speed.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measure

QUESTIONS = 3000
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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        for size in (QUESTIONS, 10 * QUESTIONS):
            write_table(path, size)
            ours = measure(sys.executable, "-m", "qgbench", "correlate", path)
            peer = measure(sys.executable, __file__, path)
            print(
                f"{size:,} rows: qgbench {ours.seconds:.1f} s and {ours.megabytes:.0f} MB, SciPy "
                f"{peer.seconds:.1f} s and {peer.megabytes:.0f} MB: "
                f"{peer.seconds / ours.seconds:.1f} times as fast"
            )


if __name__ == "__main__":
    if sys.argv[1:]:
        with_scipy(sys.argv[1])
    else:
        main()
