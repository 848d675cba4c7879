from pathlib import Path

import click

from qgbench.cli.options import format_option, json_option
from qgbench.cli.output import print_blocks, print_json


@click.command()
@click.argument("data", default="squad")
@click.option(
    "--wordpieces",
    type=click.Path(path_type=Path),
    help="A WordPiece vocab.txt.  [default: bert-base-cased's, downloaded]",
)
@format_option
@json_option
def stats(data: str, wordpieces: Path | None, style: str, as_json: bool) -> None:
    """Describe a prepared data set, given by name or folder.

    Without --wordpieces, the first call downloads BERT's vocabulary from Hugging Face.

    \b
    Example:
      qgbench stats squad
    """
    from qgbench.data.statistics import describe
    from qgbench.data.store import Prepared
    from qgbench.reports.data_tables import statistics_blocks

    figures = describe(Prepared.open(data), wordpieces)
    if as_json:
        print_json(figures)
    else:
        print_blocks(statistics_blocks(figures), style)
