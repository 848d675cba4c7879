from pathlib import Path
from typing import Any

import click

from qgbench.base.errors import counted
from qgbench.cli.options import json_option, source_option
from qgbench.cli.output import print_json, print_warnings

board_option = click.option(
    "--board",
    type=click.Path(file_okay=False, path_type=Path),
    default="leaderboard",
    show_default=True,
    help="The leaderboard's folder.",
)


@click.group()
def leaderboard() -> None:
    """Keep a ranking that anyone can score again.

    \b
    Example:
      qgbench leaderboard add runs/squad/pointer-wt.cpu.seed1
      qgbench leaderboard check
    """


@leaderboard.command()
@click.argument(
    "given", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RUN_OR_FILE..."
)
@click.option("--name", help="[default for a run: BASELINE.PRESET.seedN]")
@click.option("--description", help="What the system is, in a line.")
@click.option("--data", help="A data set's name or prepared folder.  [default: a run's, or squad]")
@source_option
@click.option("--field", metavar="NAME", help="The field or column with the predictions.")
@click.option(
    "--training-data",
    help="What it was trained on. A data set's name is checked for overlap with the test split.",
)
@click.option("--initial-weights", help="Such as random, or a hub name.")
@click.option("--budget", help="Such as '3 epochs'.")
@click.option("--training-time", help="Such as '2 hours on one A100'.")
@click.option("--command", help="The command that made the predictions.")
@click.option(
    "--overlap", help="How the system may have seen the test split, if you know of a way."
)
@board_option
@json_option
def add(given: tuple[Path, ...], board: Path, as_json: bool, **options: Any) -> None:
    """Score and store a run, or a prediction file for a test split.

    Several, or a folder of seeds, are one system's seeds. The tables and pages are built again.

    \b
    Examples:
      qgbench leaderboard add runs/squad/pointer-wt.cpu.seed1
      qgbench leaderboard add ours.jsonl --name ours --description "BART with highlights" \\
        --training-data squad --initial-weights facebook/bart-base --budget "3 epochs"
    """
    from qgbench.leaderboard.add import add_system
    from qgbench.reports.leaderboard_pages import build_board

    folders, warnings = add_system(board, given, **options)
    click.echo("\n".join(f"The entry is in {folder}" for folder in folders), err=True)
    print_warnings(warnings)
    build_board(board)
    if as_json:
        print_json(
            {"folder": str(folders[0]), "folders": list(map(str, folders)), "warnings": warnings}
        )


@leaderboard.command()
@source_option
@click.option("--data", multiple=True, help="A prepared folder or recipe of your own. Repeatable.")
@board_option
@json_option
def check(board: Path, source: tuple[str, ...], data: tuple[str, ...], as_json: bool) -> None:
    """Score every entry again, and fail if anything differs.

    \b
    Example:
      qgbench leaderboard check --source downloads/squad
    """
    from qgbench.leaderboard.check import check_entries
    from qgbench.reports.leaderboard_pages import stale_pages

    results = {}
    for folder, fault in check_entries(board, data, source):
        results[str(folder)] = fault
        if not as_json:
            click.echo(f"{folder}: {fault or 'ok'}")
    faults = sum(map(bool, results.values()))
    stale = [] if faults else list(stale_pages(board))
    if as_json:
        print_json({"faults": results, "stale": stale})
    if faults:
        raise click.ClickException(f"{counted(faults, 'check')} of {len(results)} failed.")
    if stale:
        raise click.ClickException(
            f"{stale[0]} doesn't match the entries. Run: qgbench leaderboard build"
        )


@leaderboard.command()
@board_option
@json_option
def build(board: Path, as_json: bool) -> None:
    """Write the Markdown tables, the page and the pictures.

    \b
    Example:
      qgbench leaderboard build
    """
    from qgbench.reports.leaderboard_pages import build_board

    written = list(map(str, build_board(board)))
    if as_json:
        print_json({"written": written})
    else:
        click.echo("\n".join(f"Wrote {path}" for path in written))
