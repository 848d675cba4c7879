from typing import Any

import click

import qgbench
from qgbench.base.errors import QGBenchError, counted
from qgbench.cli.options import (
    device_option,
    format_option,
    json_option,
    source_option,
)
from qgbench.cli.output import print_blocks, print_json
from qgbench.cli.settings import set_option
from qgbench.training.baselines import PRESETS


@click.command()
@click.argument("paper")
@click.argument("table", required=False)
@click.option("--train", is_flag=True, help="Prepare, train and score whatever is missing.")
@click.option(
    "--preset",
    type=click.Choice(PRESETS),
    help="Show only this preset. With --train, train everything at it.",
)
@click.option(
    "--board",
    metavar="DIR",
    help="A leaderboard of your own.  [default with --train: OUT/leaderboard]",
)
@click.option("--out", metavar="DIR", help="Where the runs go.  [default: runs]")
@source_option
@set_option
@device_option
@click.option(
    "--workers",
    type=click.IntRange(1),
    help="Runs to train at once.  [default: one for each core, or 3 on a GPU]",
)
@format_option
@json_option
def reproduce(paper: str, table: str | None, style: str, as_json: bool, **options: Any) -> None:
    """Show a paper's tables beside our figures.

    PAPER is word-transformation or answer-separation. TABLE is one table's number or name. Each of
    the paper's claims gets a verdict. The figures are from the bundled leaderboard, unless you
    train your own. Run the same command again to resume.

    \b
    Examples:
      qgbench reproduce word-transformation
      qgbench reproduce answer-separation 1 --format latex
      qgbench reproduce word-transformation squad --train --preset cpu
    """
    from qgbench.reports.paper_tables import paper_blocks

    reproduction = qgbench.reproduce(paper, table, **options)
    if as_json:
        print_json(reproduction.to_dict())
    else:
        print_blocks(paper_blocks(reproduction), style)
    if failures := reproduction.failures:
        raise QGBenchError("\n".join([f"{counted(len(failures), 'run')} failed:", *failures]))
