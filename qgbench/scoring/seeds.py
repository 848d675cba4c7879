"""The files or runs that stand for one system, a seed each."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.table import TableLike
from qgbench.scoring.makers import holds_predictions
from qgbench.scoring.predictions import Predictions

_SEED_NUMBER = re.compile(r"seed[-_=. ]?\d+", re.IGNORECASE)


def members(given: TableLike) -> dict[str, TableLike]:
    """Give a system's seeds by name.

    They may be a list of paths, paths with commas between them, a pattern, a folder of seedN
    folders, or the name that .seedN follows. Anything else is one seed.
    """
    if isinstance(given, str | os.PathLike):
        paths = _paths(os.fspath(given))
    elif isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike):
        paths = [path for each in given for path in _paths(os.fspath(each))]
    else:
        return {"": given}
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise QGBenchError(f"The seeds {', '.join(paths)} name one file twice. Give each once.")
    return dict(zip(short_names(paths), paths, strict=True))


def is_joined_by_commas(given: TableLike) -> bool:
    """Whether the user wrote several files as one system."""
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    return isinstance(given, str | os.PathLike) and "," in str(given) and not os.path.lexists(given)


def require_one_system(seeds: Mapping[str, Predictions], vouched: bool) -> None:
    """Refuse to average what may be different systems.

    Runs and entries say which system they are. Other files are seeds if their names differ only
    in a seed's number, or if the user has `vouched` for them.
    """
    recorded = {each.maker.system: each.origin for each in seeds.values() if each.maker}
    if len(recorded) > 1:
        one, other, *_ = recorded.values()
        raise QGBenchError(
            f"{one} and {other} differ in their model or settings, or in the weights that they "
            "began with, so they aren't seeds of one system. Use `qgbench compare` for two systems."
        )
    if vouched or all(each.maker for each in seeds.values()):
        return
    patterns = {_SEED_NUMBER.sub("seed", name): name for name in seeds}
    if len(patterns) > 1:
        one, other, *_ = patterns.values()
        raise QGBenchError(
            f"Nothing says that {one} and {other} are seeds of one system, whose scores could be "
            "averaged. For two systems, use `qgbench compare`. For seeds, give names that differ "
            "only as seed1 and seed2 do, or pass --allow seeds."
        )


def short_names(paths: Sequence[str]) -> list[str]:
    """Give file names, with as many folders as tell them apart."""
    parts = [Path(path).parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [str(Path(*each[-depth:])) for each in parts]


def _paths(name: str) -> list[str]:
    if Path(name).is_dir() and not holds_predictions(Path(name)):
        patterns = [glob.escape(name) + "/seed[0-9]*"]
    elif os.path.lexists(name):
        return [name]
    elif "," in name:
        return [path for part in name.split(",") for path in _paths(part)]
    else:
        patterns = [glob.escape(name) + ".seed[0-9]*", name]
    for pattern in patterns:
        if found := glob.glob(pattern):  # noqa: PTH207 (a pattern may be an absolute path)
            return sorted(found, key=_numbers_in_order)
    return [name]


def _numbers_in_order(path: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path)
