"""TOML files, which may extend one another."""

import tomllib
from pathlib import Path
from typing import Any

from qgbench.base import limits
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.io.streams import open_text


def read_toml(path: Path, bases: Path | None = None) -> dict[str, Any]:
    """Read a TOML file. If its `extends` names one in `bases`, it overrides that table by table."""
    with open_text(path) as file:
        text = file.read(limits.MAX_TOML + 1)
    try:
        if len(text) > limits.MAX_TOML:
            raise ValueError(f"it is over the limit of {limits.MAX_TOML:,} characters")
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "its lists or tables nest too deeply" if type(error) is RecursionError else error
        raise QGBenchError(f"{path}: malformed TOML: {cause}. Mend it there.") from None
    if not bases or "extends" not in values:
        return values
    base = values.pop("extends")
    names = [file.stem for file in bases.glob("*.toml")]
    if base not in names:
        raise QGBenchError(f"{path}: {unknown_name('base', str(base), names)}")
    merged = read_toml(bases / f"{base}.toml", bases)
    for key, value in values.items():
        are_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if are_tables else value
    return merged
