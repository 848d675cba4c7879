from pathlib import Path

import click

from qgbench.cli.options import format_option, json_option
from qgbench.cli.output import print_blocks, print_json
from qgbench.io.files import bundled


@click.command()
@click.argument("folders", nargs=-1, type=click.Path(path_type=Path), metavar="[FOLDER]...")
@click.option("--score", "key", default="bleu4", show_default=True, help="Its key in JSON.")
@click.option("--protocol", default="row", show_default=True, metavar="NAME")
@format_option
@json_option
def table(folders: tuple[Path, ...], key: str, protocol: str, style: str, as_json: bool) -> None:
    """Show systems by data sets.

    A FOLDER holds runs, at any depth, or is a leaderboard. By default it is the bundled one.

    \b
    Examples:
      qgbench table
      qgbench table runs --score rouge_l --format latex
    """
    from qgbench.leaderboard.overview import overview, overview_document, results_in
    from qgbench.reports.overview_table import overview_blocks

    folders = folders or (bundled("leaderboard"),)
    found = overview((result for folder in folders for result in results_in(folder)), protocol, key)
    if as_json:
        print_json(overview_document(found, protocol, key))
    else:
        print_blocks(overview_blocks(found, protocol, key), style)
