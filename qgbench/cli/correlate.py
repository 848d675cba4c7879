from typing import Any

import click

import qgbench
from qgbench.cli.options import (
    MeasuringCommand,
    column_option,
    format_option,
    json_option,
    language_option,
)
from qgbench.cli.output import print_blocks, print_json, print_warnings


@click.command(cls=MeasuringCommand)
@click.argument("ratings")
@click.option(
    "--rating",
    multiple=True,
    metavar="COLUMN",
    help="A column of people's ratings. Repeatable.  [default: each column of numbers]",
)
@click.option(
    "--score-column",
    "score_columns",
    multiple=True,
    metavar="COLUMN",
    help="A column with a metric's scores. Repeatable.  [default: those named like one]",
)
@column_option("question, reference, context, answer or system")
@language_option
@format_option
@json_option
def correlate(ratings: str, style: str, as_json: bool, **options: Any) -> None:
    """Measure how far metrics agree with people.

    RATINGS is a table with a row for each rated question, or the published file of QG-Bench, Quiz
    Design or QGEval.

    \b
    Examples:
      qgbench correlate ratings.csv
      qgbench correlate instances.json --metric qa-consistency --rating answer_consistency
    """
    from qgbench.reports.correlation_tables import correlation_blocks

    found = qgbench.correlate(ratings, **options)
    if as_json:
        print_json(found.to_dict())
    else:
        print_blocks(correlation_blocks(found), style)
        print_warnings(found.warnings)
