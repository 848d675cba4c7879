from functools import partial
from pathlib import Path
from typing import Any

import click

from qgbench.base.errors import counted
from qgbench.cli.options import (
    allow_option,
    field_option,
    json_option,
    sample_option,
    source_option,
)
from qgbench.cli.output import print_json, print_warnings

board_option = click.option(
    "--board",
    type=click.Path(file_okay=False, path_type=Path),
    default="leaderboard",
    show_default=True,
    help="The leaderboard's folder.",
)
own_data_option = click.option(
    "--data", multiple=True, help="A prepared folder or recipe of your own. Repeatable."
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
@field_option
@allow_option
@click.option(
    "--sets",
    is_flag=True,
    help="The system chose its own answers.  [default: where `generate` chose them]",
)
@sample_option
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
@click.option("--url", help="Where others publish the file. The entry then holds no copy of it.")
@click.option("--licence", help="With --url: the file's licence.")
@click.option("--credit", help="With --url: whose work it is.")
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
    from qgbench.leaderboard.check import update_entries
    from qgbench.reports.leaderboard_pages import build_board

    added = add_system(board, given, **options)
    folders = [str(folder) for folder in added.folders]
    click.echo("\n".join(f"The entry is in {folder}" for folder in folders), err=True)
    print_warnings(added.warnings)
    update_entries(board, added.own_data, options["source"])
    build_board(board)
    if as_json:
        print_json({"folders": folders, "warnings": added.warnings})


@leaderboard.command()
@source_option
@own_data_option
@click.option("--quick", is_flag=True, help="Leave out QAAligned, which runs a model of 1.4 GB.")
@board_option
@json_option
def check(
    board: Path, source: tuple[str, ...], data: tuple[str, ...], quick: bool, as_json: bool
) -> None:
    """Score every entry again, and fail if anything differs.

    \b
    Example:
      qgbench leaderboard check --source downloads/squad
    """
    from qgbench.leaderboard.check import check_entries
    from qgbench.reports.leaderboard_pages import stale_pages

    results = {}
    for folder, fault in check_entries(board, data, source, quick):
        results[str(folder)] = fault
        if not as_json:
            click.echo(f"{folder}: {fault or 'ok'}")
    faults = sum(map(bool, results.values()))
    stale = [] if faults else stale_pages(board)
    if as_json:
        print_json({"faults": results, "stale": stale})
    if faults:
        raise click.ClickException(f"{counted(faults, 'check')} of {len(results)} failed.")
    if stale:
        raise click.ClickException(
            f"{stale[0]} doesn't match the entries. Run: qgbench leaderboard build"
        )


@leaderboard.command()
@source_option
@own_data_option
@click.option("--rescore", is_flag=True, help="Score every entry again, and store its figures.")
@click.option(
    "--site",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write the pages there instead, with the gold questions beside each entry's samples.",
)
@board_option
@json_option
def build(
    board: Path,
    source: tuple[str, ...],
    data: tuple[str, ...],
    rescore: bool,
    site: Path | None,
    as_json: bool,
) -> None:
    """Write the Markdown tables, the pages and the pictures.

    An entry from an earlier version is first scored again, which needs its data.

    \b
    Example:
      qgbench leaderboard build
    """
    from qgbench.leaderboard.check import update_entries
    from qgbench.leaderboard.measuring import Rescorer
    from qgbench.leaderboard.samples import samples_with_gold
    from qgbench.reports.leaderboard_pages import build_board

    update_entries(board, data, source, every=rescore)
    if site:
        sampler = partial(samples_with_gold, rescorer=Rescorer(board, data, source))
        paths = build_board(board, site, sampler)
    else:
        paths = build_board(board)
    if as_json:
        print_json({"written": [str(path) for path in paths]})
    else:
        click.echo("\n".join(f"Wrote {path}" for path in paths))
