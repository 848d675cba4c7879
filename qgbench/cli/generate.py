import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import qgbench
from qgbench.cli.options import (
    column_option,
    device_option,
    json_option,
    language_option,
    reader_option,
    set_option,
)
from qgbench.cli.output import print_json, recorded_warnings
from qgbench.generation.writers import WRITERS
from qgbench.io.files import claiming, replacing

_BY_SUFFIX = {".csv": "csv", ".json": "squad", ".gift": "gift"}


@click.command()
@click.argument("passages", metavar="INPUT")
@click.option(
    "--model",
    help="A run's folder, a prompted baseline or its TOML file, or a Hugging Face model.  "
    "[default: flan-t5]",
)
@click.option("--split", help="Of prepared data.  [default: test]")
@click.option(
    "--answers",
    type=click.Choice(["given", "entities", "new-entities", "key-phrases"]),
    default="given",
    help="The input's answers, and where it has none, key phrases or with --model named entities; "
    "entities everywhere; only entities that aren't among its answers; or key phrases everywhere.  "
    "[default: given]",
)
@click.option(
    "--limit",
    type=int,
    metavar="N",
    help="Keep the N best questions by qa-consistency, which downloads 1.5 GB of models.",
)
@click.option(
    "--distractors", type=int, default=0, metavar="N", help="Add N wrong options to each."
)
@click.option("--seed", type=int, default=1, show_default=True, help="For sampling and examples.")
@click.option("--questions", type=int, default=1, show_default=True, help="At most, per answer.")
@click.option(
    "--min-f1",
    type=float,
    help="Keep the questions whose answer a reader finds with at least this F1, from 0 to 100.",
)
@reader_option
@column_option("id, title, context, answer or answer_start")
@language_option
@set_option
@device_option
@click.option(
    "--format",
    "style",
    type=click.Choice(list(WRITERS)),
    help="[default: csv for --out *.csv, squad for *.json, gift for *.gift, else jsonl]",
)
@click.option("--out", type=click.Path(path_type=Path), help="[default: standard output]")
@json_option
def generate(
    passages: str, style: str | None, out: Path | None, as_json: bool, **options: Any
) -> None:
    """Generate questions, or a quiz.

    INPUT is plain text, Markdown, HTML, PDF, a table of passages with or without answers, a data
    set's file, prepared data, or - for standard input. With --out, the same command resumes.

    \b
    Examples:
      qgbench generate notes.md --limit 10 --distractors 3 --out quiz.gift
      qgbench generate page.txt --model runs/squad/pointer-wt.cpu.seed1 --questions 3
      qgbench generate squad --split train --answers new-entities \\
        --model runs/squad/pointer-wt.cpu.seed1 --out synthetic.json
    """
    if as_json and style and not out:
        raise click.UsageError(
            "--json and --format both say what to print. Add --out, or drop one."
        )
    style = style or _BY_SUFFIX.get(out.suffix.lower() if out else "", "jsonl")
    journal = out and out.with_name(f".{out.name}.resume")
    with claiming(out) if out else nullcontext(), recorded_warnings() as warnings:
        questions: Iterable[Any] = qgbench.generate(passages, **options, resume=journal)
        questions = list(questions) if as_json else questions
        if out and journal:
            _write(questions, style, out)
            journal.unlink(missing_ok=True)
            click.echo(f"The questions are in {out}", err=True)
        elif not as_json:
            if reconfigure := getattr(sys.stdout, "reconfigure", None):
                reconfigure(encoding="utf-8", newline="")  # data, whatever the terminal's code page
            WRITERS[style](questions, sys.stdout)
    if as_json:
        print_json({"questions": questions, "out": out and str(out), "warnings": warnings})


def _write(questions: Iterable[Any], style: str, out: Path) -> None:
    # With a byte-order mark, Excel reads CSV as UTF-8.
    encoding = "utf-8-sig" if style == "csv" else "utf-8"
    with replacing(out) as temporary, temporary.open("w", encoding=encoding, newline="") as file:
        WRITERS[style](questions, file)
