"""`qgbench generate`."""

import sys
from collections.abc import Iterable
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
)
from qgbench.cli.output import print_json, recorded_warnings
from qgbench.cli.settings import set_option
from qgbench.generation.kinds import KINDS
from qgbench.generation.writers import WRITERS, format_for, write_file
from qgbench.io.files import claiming


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--model",
    help="A run's folder, a prompted baseline or its TOML file, or a Hugging Face model.  "
    "[default: flan-t5]",
)
@click.option("--split", help="Of prepared data.  [default: test]")
@click.option(
    "--answers",
    type=click.Choice(["given", "mixed", "key-phrases", "entities", "new-entities", "model"]),
    default="given",
    help="The input's answers, and mixed ones where it has none; key phrases and clauses; key "
    "phrases alone; named entities; only entities that aren't among its answers; or what a "
    "prompted or served model chooses.  [default: given]",
)
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    multiple=True,
    help="A kind of answer to choose. Repeat it for a mix, and name a kind twice for twice as "
    "many.  [default: six facts to one of each other kind]",
)
@click.option(
    "--limit",
    type=int,
    metavar="N",
    help="Make a quiz of N questions, checked by 1.5 GB of models. Without --model, most are "
    "the text's own sentences, reworded.",
)
@click.option(
    "--distractors",
    type=int,
    default=0,
    metavar="N",
    help="Add up to N wrong options to each, checked by up to 1.6 GB of models.",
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
    help="[default: jsonl, or by the suffix of --out: .xlsx, .csv, .gift, or .json for squad]",
)
@click.option("--out", type=click.Path(path_type=Path), help="[default: standard output]")
@json_option
def generate(
    inputs: tuple[str, ...], style: str | None, out: Path | None, as_json: bool, **options: Any
) -> None:
    """Generate questions, or a quiz.

    INPUT is plain text, Markdown, HTML, Word, PDF or a folder of them; a table of passages with or
    without answers; a data set's file; prepared data; or - for standard input. Give as many files
    as you like. With --out, the same command resumes.
    A file that this command wrote keeps its questions, so a corrected one can be converted.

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
    passages = inputs[0] if len(inputs) == 1 else [Path(each) for each in inputs]
    with recorded_warnings() as warnings:
        if out:
            questions = _to_file(passages, options, format_for(out, style), out, keep=as_json)
        elif as_json:
            questions = list(qgbench.generate(passages, **options))
        else:
            _print(qgbench.generate(passages, **options), style or "jsonl")
    if as_json:
        print_json({"questions": questions, "out": out and str(out), "warnings": warnings})


def _to_file(
    passages: str | list[Path], options: dict[str, Any], style: str, out: Path, keep: bool
) -> list[Any]:
    """Write the questions by way of a journal. With `keep`, return them too."""
    journal = out.with_name(f".{out.name}.resume")
    with claiming(out):
        questions = qgbench.generate(passages, **options, resume=journal)
        kept = list(questions) if keep else []
        write_file(kept if keep else questions, style, out)
        journal.unlink(missing_ok=True)
    click.echo(f"The questions are in {out}", err=True)
    return kept


def _print(questions: Iterable[Any], style: str) -> None:
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8", newline="")  # data, whatever the terminal's code page
    WRITERS[style](questions, sys.stdout)
