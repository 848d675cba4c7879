import sys
from pathlib import Path
from typing import Any

import click

import qgbench
from qgbench.cli.options import column_option, device_option, reader_option, set_option
from qgbench.generation.writers import WRITERS
from qgbench.io.files import claiming, replacing


@click.command()
@click.argument("passages", metavar="INPUT")
@click.option("--model", required=True, metavar="RUN_OR_HUB_NAME", help="What asks the questions.")
@click.option("--split", help="Of prepared data.  [default: test]")
@click.option(
    "--answers",
    type=click.Choice(["given", "entities", "new-entities"]),
    default="given",
    help="The input's answers, with named entities where it has none; entities everywhere; or "
    "only entities that aren't among its answers.  [default: given]",
)
@click.option("--questions", type=int, default=1, show_default=True, help="At most, per answer.")
@click.option(
    "--min-f1",
    type=float,
    help="Keep the questions whose answer a reader finds with at least this F1, from 0 to 100.",
)
@reader_option
@column_option("id, title, context, answer or answer_start")
@set_option
@device_option
@click.option(
    "--format",
    "style",
    type=click.Choice(list(WRITERS)),
    help="[default: csv for --out *.csv, squad for *.json, else jsonl]",
)
@click.option("--out", type=click.Path(path_type=Path), help="[default: standard output]")
def generate(passages: str, style: str | None, out: Path | None, **options: Any) -> None:
    """Generate questions with a trained model.

    INPUT is plain text, Markdown, a table of passages with or without answers, a data set's file,
    prepared data, or - for standard input.

    \b
    Examples:
      qgbench generate page.txt --model runs/squad/pointer-wt.cpu.seed1 --questions 3
      qgbench generate squad --split train --answers new-entities \\
        --model runs/squad/pointer-wt.cpu.seed1 --out synthetic.json
    """
    by_suffix = {".csv": "csv", ".json": "squad"}.get(out.suffix.lower() if out else "", "jsonl")
    write = WRITERS[style or by_suffix]
    if not out:
        if reconfigure := getattr(sys.stdout, "reconfigure", None):
            reconfigure(encoding="utf-8", newline="")  # data, whatever the terminal's code page
        return write(qgbench.generate(passages, **options), sys.stdout)
    # With a byte-order mark, Excel reads CSV as UTF-8.
    encoding = "utf-8-sig" if write is WRITERS["csv"] else "utf-8"
    with claiming(out):
        questions = qgbench.generate(passages, **options)
        with (
            replacing(out) as temporary,
            temporary.open("w", encoding=encoding, newline="") as file,
        ):
            write(questions, file)
    click.echo(f"The questions are in {out}", err=True)
