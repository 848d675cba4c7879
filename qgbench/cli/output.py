"""Results go to standard output, and warnings to standard error."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from qgbench.reports.tables import Block, render


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_blocks(blocks: Iterable[Block], style: str = "table") -> None:
    click.echo(render(blocks, style))


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """Those that are logged meanwhile, for a JSON document."""
    said, handler = list[str](), logging.Handler(logging.WARNING)
    handler.emit = lambda record: said.append(record.getMessage())  # type: ignore[method-assign]
    logging.getLogger("qgbench").addHandler(handler)
    try:
        yield said
    finally:
        logging.getLogger("qgbench").removeHandler(handler)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
