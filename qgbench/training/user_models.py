"""A user's own architecture: one in a Python file, or one that an installed package declares."""

import inspect
from collections.abc import Collection
from importlib.metadata import entry_points
from typing import Any

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.user_code import is_in_a_file, load_from_file
from qgbench.models.base import Model

ENTRY_POINTS = "qgbench.models"


def load_user_model(model: str, origin: str, bundled: Collection[str]) -> type[Model]:
    """Load the class that FILE.py:NAME or an entry point names."""
    if is_in_a_file(model):
        found = load_from_file(model, "model", "class")
    else:
        found = _installed(model, origin, bundled)
    if not (isinstance(found, type) and issubclass(found, Model)) or inspect.isabstract(found):
        raise QGBenchError(
            f"The model '{model}' must subclass qgbench.Model and define all its methods."
        )
    return found


def _installed(model: str, origin: str, bundled: Collection[str]) -> Any:
    declared = entry_points(group=ENTRY_POINTS)
    if model not in declared.names:
        raise QGBenchError(f"{origin}: {unknown_name('model', model, {*bundled, *declared.names})}")
    try:
        return declared[model].load()
    except (ImportError, AttributeError) as error:
        raise QGBenchError(
            f"The model '{model}', from {declared[model].value}, can't be loaded: {error}. "
            "Install it again."
        ) from None
