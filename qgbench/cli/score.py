from pathlib import Path
from typing import Any

import click

import qgbench
from qgbench.cli.options import MeasuringCommand, scoring_options
from qgbench.cli.output import print_blocks, print_json, print_warnings


@click.command(cls=MeasuringCommand)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@scoring_options
@click.option("--intervals", is_flag=True, help="Add 95% intervals, from resampling articles.")
@click.option(
    "--training-data",
    metavar="DATA",
    help="What the model was trained on. A † marks it if that holds the scored rows.",
)
@click.option(
    "--initial-weights",
    metavar="NAME",
    help="What the model started from, such as a hub name. A † marks it likewise.",
)
def score(files: tuple[str, ...], style: str, as_json: bool, **options: Any) -> None:
    """Score predicted questions.

    FILE is JSON Lines with `id` and `prediction`, or any other table, or plain text in data set
    order. It may be gzipped, or - for standard input, or a run's folder. Several runs, or files
    that are named by their seed, count as the seeds of one system.

    The gold questions are those that you name; else the run's own data; else the file's own
    references; else squad. No earlier `prepare` is needed.

    Pairs whose answers the system chose, as `generate` writes them, are scored as a set for each
    paragraph: against the gold that you name, or else without any.

    \b
    Examples:
      qgbench score predictions.jsonl
      qgbench score out.txt --references tgt-test.txt --sources src-test.txt
      qgbench score pairs.jsonl --text notes.md
    """
    from qgbench.reports.score_tables import score_blocks

    predictions = [Path(file) for file in files] if len(files) > 1 else files[0]
    scores = qgbench.score(predictions, **options)
    if as_json:
        print_json(scores.to_dict())
    else:
        print_blocks(score_blocks(scores), style)
        print_warnings(scores.warnings)
