"""Results go to standard output, and warnings to standard error."""

import json
from collections.abc import Iterable
from typing import Any

import click

from qgbench.reports.tables import Block, render


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_blocks(blocks: Iterable[Block], style: str = "table") -> None:
    click.echo(render(blocks, style))


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
