"""A user's own architecture: one in a Python file, or one that an installed package declares."""

import inspect
import sys
import traceback
from collections.abc import Collection
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.models.base import Model
from qgbench.training.baselines import is_in_a_file

ENTRY_POINTS = "qgbench.models"


def load_user_model(model: str, origin: str, bundled: Collection[str]) -> type[Model]:
    """Load the class that FILE.py:NAME or an entry point names."""
    found = _from_file(model) if is_in_a_file(model) else _installed(model, origin, bundled)
    if not (isinstance(found, type) and issubclass(found, Model)) or inspect.isabstract(found):
        raise QGBenchError(
            f"The model '{model}' must subclass qgbench.Model and define all its methods."
        )
    return found


def _from_file(model: str) -> Any:
    """Run the file afresh, as a module that can import the files beside it."""
    file, _, name = model.rpartition(":")
    path = Path(file).absolute()
    if not path.is_file():
        raise QGBenchError(f"The model '{model}' can't be loaded: there is no file {path}.")
    module = ModuleType(f"qgbench_model_{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # where a dataclass looks up its annotations
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except Exception as error:  # the user's file may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        places = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise QGBenchError(
            f"{file}{''.join(places[-1:])}: {type(error).__name__}: {error}. Mend the model's file."
        ) from error
    finally:
        sys.path.remove(str(path.parent))
    if not hasattr(module, name):
        raise QGBenchError(f"{file} has no class '{name}'. Name the model as FILE.py:CLASS.")
    return getattr(module, name)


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
