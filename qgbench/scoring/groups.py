"""The files or runs that stand for one system, a seed each."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.scoring.given import Given
from qgbench.scoring.predictions import Predictions


def members(given: Given) -> dict[str, Given]:
    """By name. A group is a folder of seedN, what `.seedN` follows, a pattern, or several paths."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike):
        paths = [path for each in given for path in _paths(os.fspath(each))]
    elif isinstance(given, str | os.PathLike):
        paths = _paths(os.fspath(given))
    else:
        return {"": given}
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise QGBenchError(f"The seeds {', '.join(paths)} name one file twice. Give each once.")
    return dict(zip(short_names(paths), paths, strict=True))


def _paths(name: str) -> list[str]:
    if os.path.isdir(name) and not any(Path(name).glob("predictions.jsonl*")):  # noqa: PTH112
        patterns = [glob.escape(name) + "/seed[0-9]*"]
    elif os.path.lexists(name):
        return [name]
    elif "," in name:
        return [path for part in name.split(",") for path in _paths(part)]
    else:
        patterns = [glob.escape(name) + ".seed[0-9]*", name]
    found = next(filter(None, map(glob.glob, patterns)), [name])
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path))


def short_names(paths: Sequence[str]) -> list[str]:
    """File names, with as many folders as tell them apart."""
    parts, depth = [Path(path).parts for path in paths], 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [str(Path(*each[-depth:])) for each in parts]


def require_one_system(seeds: Sequence[Predictions]) -> None:
    runs = [each for each in seeds if each.plan]
    if other := next((each for each in runs if each.plan != runs[0].plan), None):
        raise QGBenchError(
            f"{runs[0].origin} and {other.origin} differ in their baseline or settings, so they "
            "aren't seeds of one system. Use `compare` for two systems."
        )
