"""A class or a function in a user's Python file, named as FILE.py:NAME."""

import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from qgbench.base.errors import QGBenchError


def is_in_a_file(name: str) -> bool:
    """Tell whether something is named as FILE.py:NAME."""
    return ".py:" in name


def file_of(name: str) -> Path:
    return Path(name.rpartition(":")[0])


def load_from_file(name: str, role: str, kind: str) -> Any:
    """Run the file afresh, as a module that can import the files beside it.

    `role` and `kind` word the errors, as "model" and "class" do.
    """
    file, _, attribute = name.rpartition(":")
    path = Path(file).absolute()
    if not path.is_file():
        raise QGBenchError(f"The {role} '{name}' can't be loaded: there is no file {path}.")
    module = ModuleType(f"qgbench_{role}_{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # where a dataclass looks up its annotations
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except Exception as error:  # the user's file may raise anything
        raise QGBenchError(f"{describe_failure(error, name)}. Mend the {role}'s file.") from error
    finally:
        sys.path.remove(str(path.parent))
    if not callable(getattr(module, attribute, None)):
        raise QGBenchError(
            f"{file} has no {kind} '{attribute}'. Name the {role} as FILE.py:{kind.upper()}."
        )
    return getattr(module, attribute)


def describe_failure(error: Exception, name: str) -> str:
    """Give the last line of the named file that an exception passed through, and the exception."""
    file = file_of(name)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {each.lineno}" for each in frames if each.filename == str(file.absolute())]
    return f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
