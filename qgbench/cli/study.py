from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from qgbench.cli.options import ScoringCommand, format_option, gold_options, json_option
from qgbench.cli.output import print_blocks, print_json
from qgbench.io.files import claiming
from qgbench.reports.tables import Table

FILE = click.Path(dir_okay=False, path_type=Path)


@click.group()
def study() -> None:
    """Have people compare two systems, blind.

    \b
    Example:
      qgbench study export ours.jsonl baseline.jsonl --out sheet.csv
      qgbench study report sheet.key.json rater-1.csv rater-2.csv rater-3.csv
    """


@study.command(cls=ScoringCommand)
@click.argument("files", nargs=2, metavar="FILE FILE")
@click.option("--out", type=FILE, required=True, help="The .csv sheet. Its key goes beside it.")
@click.option("--size", type=click.IntRange(1), help="In rows.  [default: 200, or all if fewer]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, show_default=True)
@gold_options
def export(files: tuple[str, str], out: Path, size: int | None, seed: int, **options: Any) -> None:
    """Write a sample of both systems' questions as a sheet, with their sides shuffled.

    Every question is shown in lower case and with the same spacing, so that raters are blind.

    \b
    Example:
      qgbench study export ours.jsonl baseline.jsonl --out sheet.csv --size 200
    """
    from qgbench.scoring.compare import system_names
    from qgbench.scoring.job import find_gold, join_systems, read_systems
    from qgbench.scoring.request import Request
    from qgbench.studies.sheets import export as write

    click.get_current_context().with_resource(claiming(out))
    request = Request(**options)
    read = read_systems(files, request, vouched=True)
    systems = join_systems(read, find_gold(read, request, needs_references=False), request)
    questions = [system.first.texts for system in systems]
    key = write(systems[0].gold, system_names(files), questions, size, seed, out)
    click.echo(
        f"Give each rater a copy of {out}, and keep {key} from them.\nUnder fluency, completeness "
        "and answerability they write which question is better: A, B or tie."
    )


@study.command()
@click.argument("key_file", type=FILE, metavar="KEY")
@click.argument("sheets", type=FILE, nargs=-1, required=True, metavar="SHEET...")
@format_option
@json_option
def report(key_file: Path, sheets: tuple[Path, ...], style: str, as_json: bool) -> None:
    """Count the majority's wins, ties and losses, from a filled sheet per rater.

    \b
    Example:
      qgbench study report sheet.key.json rater-1.csv rater-2.csv rater-3.csv
    """
    from qgbench.studies.sheets import read_key, read_sheet
    from qgbench.studies.verdicts import verdicts

    if len({sheet.resolve() for sheet in sheets}) < len(sheets):
        raise click.UsageError("A sheet is named twice. Give each rater's once.")
    key = read_key(key_file)
    results = verdicts(key, [read_sheet(sheet, key) for sheet in sheets])
    if as_json:
        criteria = {name: asdict(verdict) for name, verdict in results.items()}
        return print_json({"systems": key.systems, "raters": len(sheets), "criteria": criteria})
    rows = [
        [
            name,
            *map(str, (verdict.wins, verdict.ties, verdict.losses, verdict.unrated)),
            f"{verdict.p:.3g}",
            "-" if verdict.agreement is None else f"{verdict.agreement:.1f}",
            "-" if verdict.kappa is None else f"{verdict.kappa:.2f}",
        ]
        for name, verdict in results.items()
    ]
    header = ["criterion", "wins", "ties", "losses", "unrated", "p", "agreement, %", "kappa"]
    opening = f"{' against '.join(key.systems)}, by the majority of {len(sheets)}."
    closing = "p is from a two-sided sign test without the ties. Kappa is Fleiss's."
    print_blocks([opening, Table(header, rows), closing], style)
