from pathlib import Path
from typing import Any

import click

import qgbench
from qgbench.cli.options import ScoringCommand, scoring_options
from qgbench.cli.output import print_blocks, print_json, print_warnings


@click.command(cls=ScoringCommand)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@scoring_options
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals.")
def score(files: tuple[str, ...], style: str, as_json: bool, **options: Any) -> None:
    """Score predicted questions.

    FILE is JSON Lines with `id` and `prediction`, or JSON, CSV, TSV, Parquet, or plain text in data
    set order. It may be gzipped, or - for standard input, or a run's folder. No earlier
    `prepare` is needed. Several files, or a folder of seeds, count as the seeds of one system.

    \b
    Examples:
      qgbench score predictions.jsonl
      qgbench score out.txt --references tgt-test.txt --sources src-test.txt
    """
    from qgbench.reports.score_tables import score_blocks

    scores = qgbench.score(list(map(Path, files)) if files[1:] else files[0], **options)
    if as_json:
        print_json(scores.to_dict())
    else:
        print_blocks(score_blocks(scores), style)
        print_warnings(scores.warnings)
