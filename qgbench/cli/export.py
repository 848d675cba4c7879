"""`qgbench export`."""

from pathlib import Path

import click

import qgbench
from qgbench.base.errors import counted
from qgbench.cli.options import column_option, json_option
from qgbench.cli.output import print_json, recorded_warnings
from qgbench.generation.writers import WRITERS


@click.command()
@click.argument("file")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new file.")
@click.option(
    "--format",
    "style",
    type=click.Choice(list(WRITERS)),
    help="[default: by the suffix of --out: .gift, .xlsx, .csv, .jsonl, or .json for squad]",
)
@column_option("question, answer, context, answer_start, id or title")
@json_option
def export(file: str, out: Path, style: str | None, columns: dict[str, str], as_json: bool) -> None:
    """Write reviewed questions for Moodle, Anki, SQuAD or ragas.

    FILE is what `generate` wrote, with your corrections, or any table with a question and an
    answer in each row. No model is loaded.

    \b
    Examples:
      qgbench export pairs.jsonl --out review.xlsx
      qgbench export review.xlsx --out moodle.gift
      qgbench export review.xlsx --format anki --out cards.txt
      qgbench export review.xlsx --format ragas --out test-set.jsonl
    """
    with recorded_warnings() as warnings:
        written = qgbench.export(file, out, format=style, columns=columns)
    click.echo(f"Wrote {counted(written, 'question')} to {out}", err=True)
    if as_json:
        print_json({"questions": written, "out": str(out), "warnings": warnings})
