import shutil
from collections.abc import Mapping
from typing import Any

import click

from qgbench.cli.options import json_option
from qgbench.cli.output import print_json
from qgbench.reports.annotated_row import row_lines


@click.command()
@click.argument("data", default="squad")
@click.argument("row_id", metavar="[ID]", required=False)
@click.option("--split", help="Where to look.  [default: every split]")
@json_option
def show(data: str, row_id: str | None, split: str | None, as_json: bool) -> None:
    """Show one prepared row with its annotations: the row ID, or else the first.

    \b
    Example:
      qgbench show sample sample-1-1
    """
    from qgbench.data.store import Prepared

    row = Prepared.open(data).row(row_id, split)
    if as_json:
        print_json(row)
    else:
        print_row(row)


def print_row(row: Mapping[str, Any]) -> None:
    click.echo("\n".join(row_lines(row, shutil.get_terminal_size((100, 24)).columns)))
