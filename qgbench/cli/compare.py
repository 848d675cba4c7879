from pathlib import Path
from typing import Any

import click

import qgbench
from qgbench.cli.options import MeasuringCommand, scoring_options
from qgbench.cli.output import print_blocks, print_json, print_warnings


@click.command(cls=MeasuringCommand)
@click.argument("files", nargs=-1, required=True, metavar="FILE FILE...")
@scoring_options
@click.option(
    "--name", "names", multiple=True, help="What to call each system, in order. Repeatable."
)
@click.option(
    "--entry",
    "entries",
    multiple=True,
    metavar="NAME",
    help="Add a system of the bundled leaderboard, such as unilm-large, or all. Repeatable.",
)
@click.option("--published", is_flag=True, help="Add published figures of the same protocol.")
@click.option("--brief", is_flag=True, help="Print only the scores, with a * where p < 0.05.")
@click.option(
    "--examples",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    help="How many of the most different rows to show.",
)
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write a page with plots and searchable examples.",
)
def compare(
    files: tuple[str, ...],
    names: tuple[str, ...],
    style: str,
    brief: bool,
    as_json: bool,
    html: Path | None,
    **options: Any,
) -> None:
    """Compare systems, with paired tests against the first.

    A system's seeds are a folder of them, a quoted pattern, or files with commas between.

    \b
    Examples:
      qgbench compare baseline.jsonl ours.jsonl --name Baseline --name Ours --brief --format latex
      qgbench compare baseline.jsonl ours.jsonl --protocol all --html comparison.html
      qgbench compare baseline.jsonl 'ours-seed*.jsonl' --by answer-length --worst 5
    """
    from qgbench.reports.comparison_page import check_page_file, write_page
    from qgbench.reports.comparison_tables import brief_blocks, comparison_blocks

    if len(files) < 2 and not (options["entries"] or options["published"]):
        raise click.UsageError("Give at least two prediction files, before the options.")
    if names and not len(files) == len(names) == len(set(names)):
        raise click.UsageError(f"Give each of the {len(files)} files its own --name, or give none.")
    if html:
        check_page_file(html)
    systems = dict(zip(names, files, strict=True)) if names else files
    comparison = qgbench.compare(systems, **options)
    if html:
        write_page(comparison, html)
        click.echo(f"The page is {html}", err=True)
    if as_json:
        print_json(comparison.to_dict())
    else:
        print_blocks(brief_blocks(comparison) if brief else comparison_blocks(comparison), style)
        for system in comparison.systems:
            print_warnings(f"{system.name}: {warning}" for warning in system.scores.warnings)
