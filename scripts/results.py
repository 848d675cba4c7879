"""Rewrite the tables in README.md and docs/results.md from the leaderboard's entries.

    python scripts/results.py [--check] [--source PATH]...

Run it after adding an entry. With --check it only fails if a table is out of date.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import qgbench
from qgbench.data.source_files import sources_for
from qgbench.io.files import write_text
from qgbench.leaderboard.board import Board
from qgbench.reports.tables import Table, render
from qgbench.store.entry import PREDICTIONS_FILE as PREDICTIONS
from qgbench.studies.verdicts import sign_test

ROOT = Path(__file__).resolve().parent.parent
BOARD = ROOT / "leaderboard"
LEVEL = 0.05


class Claim(NamedTuple):
    text: str
    better: str
    worse: str
    published: str = "-"
    measure: str = "BLEU-4"
    data: str = "squad"


CLAIMS = [
    Claim("WT helps Pointer", "pointer-wt", "pointer", "16.41 / 14.34", data="squad-zhou"),
    Claim("WT helps Pointer", "pointer-wt", "pointer"),
    Claim("WT helps UniLM", "unilm-wt", "unilm", "21.24 / 20.39, on squad-zhou"),
    Claim("Separation lowers inclusion", "ass2s", "seq2seq-ap", "10.1 / 18.1", "inclusion"),
    Claim("Separation raises recall", "ass2s", "seq2seq-ap", "higher for each word", "recall"),
    Claim("Separation raises BLEU-4", "ass2s", "seq2seq-ap"),
    Claim("Losing the mask hurts", "ass2s", "ass2s-no-mask", "16.20 / 14.37"),
    Claim("Losing the keyword-net hurts", "ass2s", "ass2s-no-keyword", "16.20 / 13.95"),
    Claim("Losing the decoder hurts", "ass2s", "ass2s-no-decoder", "16.20 / 12.30"),
]


@cache
def per_row(file: Path, data: str, source: tuple[str, ...]) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.parquet")
        qgbench.score(file, data=data, split="test", source=source, metrics="bleu", per_row=rows)
        frame = pd.read_parquet(rows)
    included, recalled = (
        frame.answer_inclusion != "none",
        frame.prediction_type == frame.reference_type,
    )
    return pd.DataFrame({"inclusion": included, "recall": recalled})


def measured(claim: Claim, files: list[Path], source: tuple[str, ...]) -> tuple[float, ...]:
    """Both systems' figures, and the p-value of their difference."""
    if claim.measure == "BLEU-4":
        options = {"data": claim.data, "split": "test", "source": source}
        systems = qgbench.compare(files, metrics="bleu", protocols="row", **options).systems
        figures = (system.scores.protocols["row"].bleu4 for system in systems)
        return *figures, systems[1].p_values["row"]["bleu4"]
    one, other = (per_row(file, claim.data, source)[claim.measure] for file in files)
    p = sign_test(int((one & ~other).sum()), int((other & ~one).sum()))
    return 100 * one.mean(), 100 * other.mean(), p


def claim_rows(source: tuple[str, ...]) -> Iterator[list[str]]:
    for claim in CLAIMS:
        names = claim.better, claim.worse
        files = [BOARD / claim.data / f"{name}.cpu.seed1" / PREDICTIONS for name in names]
        row = [claim.text, " / ".join(names), f"{claim.measure} on {claim.data}", claim.published]
        if not all(file.exists() for file in files):
            yield [*row, "-", "-", "not tested"]
            continue
        better, worse, p = measured(claim, files, tuple(sources_for(claim.data, source)))
        as_claimed = (better > worse) != (claim.measure == "inclusion")
        verdict = "no clear difference" if p >= LEVEL else "holds" if as_claimed else "reversed"
        yield [
            *row,
            f"{better:.2f} / {worse:.2f}",
            f"{p:.3f}" if p >= 0.001 else "under 0.001",
            verdict,
        ]


def headline_rows() -> Iterator[list[str]]:
    for entry in (system.first for system in Board(BOARD).systems["squad"]):
        if entry.run:
            row, last = (entry.figures.protocols[name] for name in ("row", "sentence-last"))
            figures = (row["bleu4"], row["meteor"], row["rouge_l"], last["bleu4"])
            name = entry.run["baseline"] + " †" * bool(entry.overlap)
            yield [
                name,
                entry.run["preset"],
                entry.run["initial_weights"],
                *(f"{value:.2f}" for value in figures),
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--source", action="append", default=[], help="as in `qgbench score`")
    options = parser.parse_args()
    headline = [
        "baseline",
        "preset",
        "initial weights",
        "BLEU-4",
        "METEOR",
        "ROUGE-L",
        "BLEU-4, sentence-last",
    ]
    claims = ["claim", "systems", "measure", "the paper", "ours", "p", "at our budget"]
    tables = {
        "README.md": Table(headline, list(headline_rows()), 3),
        "docs/results.md": Table(claims, list(claim_rows(tuple(options.source))), 7),
    }
    for name, table in tables.items():
        old = (ROOT / name).read_text("utf-8")
        before, _, after = re.split(r"(?<=results\.py -->\n)((?:\|.*\n)*)", old)
        if (new := f"{before}{render([table], 'markdown')}\n{after}") != old:
            if options.check:
                raise SystemExit(f"{name} is out of date. Run: python scripts/results.py")
            write_text(ROOT / name, new)


if __name__ == "__main__":
    main()
