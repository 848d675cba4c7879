from typing import Any

import click

import qgbench
from qgbench.cli.options import ScoringCommand, scoring_options
from qgbench.cli.output import print_blocks, print_json, print_warnings


@click.command(cls=ScoringCommand)
@click.argument("file")
@scoring_options
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals.")
@click.option(
    "--by",
    multiple=True,
    type=click.Choice(["question-type", "passage-length", "entity-type"]),
    help="Break the scores down. Repeatable.",
)
@click.option("--per-row", metavar="FILE", help="Write each row's scores to .parquet or .csv.")
def score(file: str, style: str, as_json: bool, **options: Any) -> None:
    """Score predicted questions.

    FILE is JSON Lines with `id` and `prediction`, or JSON, CSV, TSV, Parquet, or plain text in data
    set order. It may be gzipped, or - for standard input, or a run's folder. No earlier
    `prepare` is needed.

    \b
    Examples:
      qgbench score predictions.jsonl
      qgbench score out.txt --references tgt-test.txt --sources src-test.txt
    """
    from qgbench.reports.score_tables import score_blocks

    scores = qgbench.score(file, **options)
    if as_json:
        print_json(scores.to_dict())
    else:
        print_blocks(score_blocks(scores), style)
        print_warnings(scores.warnings)
