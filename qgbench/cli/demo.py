"""`qgbench demo`."""

import json
import tempfile
from itertools import islice

import click

import qgbench
from qgbench.cli.output import print_blocks
from qgbench.cli.show import print_row
from qgbench.reports.tables import Table

_NOTICE = (
    "The sample is model-written text about invented places, made from templates.\n"
    "Its scores show that the tools work. They aren't results."
)


@click.command()
def demo() -> None:
    """Prepare, train and score on a small bundled sample.

    \b
    Example:
      qgbench demo
    """
    from qgbench.data.store import Prepared
    from qgbench.reports.score_tables import score_blocks

    click.echo(_NOTICE)
    _heading("qgbench prepare sample")
    data = Prepared(qgbench.prepare("sample"))
    for row in islice(data.rows("train"), 0, 4, 2):
        print_row(row)
        click.echo()

    _heading("qgbench run-baseline pointer-wt --data sample --preset smoke")
    with tempfile.TemporaryDirectory(prefix="qgbench-demo-") as folder:
        run = qgbench.run_baseline("pointer-wt", data=data.folder, preset="smoke", out=folder)
        lines = (run.folder / "predictions.jsonl").read_text(encoding="utf-8").splitlines()
    rows = []
    for row, line in islice(zip(data.rows("test"), lines, strict=True), 0, 15, 3):
        start = row["answer_start"] - row["passage_start"]
        before = row["passage"][:start]
        after = row["passage"][start + len(row["answer"]) :]
        rows.append(["passage", f"{before}[{row['answer']}]{after}"])
        rows.append(["  generated", json.loads(line)["prediction"]])
    print_blocks([Table(["test rows", "with the answer in brackets"], rows, 2)])

    _heading("qgbench score predictions.jsonl --data sample")
    assert run.scores
    print_blocks([*score_blocks(run.scores), _NOTICE, "For real data, run: qgbench prepare squad"])


def _heading(command: str) -> None:
    click.secho(f"\n$ {command}\n", bold=True)
