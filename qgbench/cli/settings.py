"""The option `--set KEY=VALUE`, for the commands that load a model."""

import tomllib
from collections.abc import Iterable
from typing import Any

import click

# Their values stay as they were typed: a model may be called 007 or 1.10.
_TEXT_SETTINGS = frozenset(
    "weights vectors url key_variable template system strip prefix highlight".split()
)


def _values_by_key(
    context: click.Context, parameter: click.Parameter, items: Iterable[str]
) -> dict[str, list[Any]]:
    """Gather each setting's distinct values, in the order given."""
    values: dict[str, list[Any]] = {}
    for item in items:
        key, equals, text = item.partition("=")
        if not equals:
            raise click.BadParameter(f"'{item}' isn't of the form KEY=VALUE.")
        value = _typed(key.strip(), text)
        if value not in values.setdefault(key.strip(), []):
            values[key.strip()].append(value)
    return values


def _last_values(
    context: click.Context, parameter: click.Parameter, items: Iterable[str]
) -> dict[str, Any]:
    return {key: values[-1] for key, values in _values_by_key(context, parameter, items).items()}


def _typed(key: str, text: str) -> Any:
    """Read a number, true, false, a list or a quoted string as TOML does. All else is text."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        value = {"True": True, "False": False}.get(text, text)
    return text if key in _TEXT_SETTINGS and not isinstance(value, str) else value


set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_last_values,
    metavar="KEY=VALUE",
    help="Override a setting of the model. Repeatable.",
)
sweep_option = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_values_by_key,
    metavar="KEY=VALUE",
    help="Override a setting of the model. Several values for one key make a sweep on dev.",
)
