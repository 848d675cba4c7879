"""A user's function as a metric: the mean of what it returns for each question."""

import hashlib
import inspect
import math
import numbers
import pkgutil
import re
import reprlib
import runpy
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from qgbench.base.errors import QGBenchError
from qgbench.metrics.metric import Array, Metric, Output, Segment

Function = Callable[..., Any]
# What a parameter is given, by its name, and the field of a segment that it comes from.
_FIELDS = {name: name for name in (*Segment._fields, "reference")} | {"context": "paragraph"}


def import_function(name: str) -> Function:
    """From FILE.py:NAME or MODULE:NAME."""
    place, _, attribute = name.rpartition(":")
    try:
        found = (
            runpy.run_path(place)[attribute]
            if place.endswith(".py")
            else pkgutil.resolve_name(name)
        )
    except (
        KeyError,
        AttributeError,
        ImportError,
        FileNotFoundError,
        SyntaxError,
        ValueError,
    ) as error:
        raise QGBenchError(f"{name} can't be imported: {error!r}. Give FILE.py:FUNCTION.") from None
    if not callable(found):
        raise QGBenchError(f"{name} isn't a function. Give FILE.py:FUNCTION.")
    return found  # type: ignore[no-any-return]


class FunctionMetric(Metric):
    text = "written"

    def __init__(self, function: Function) -> None:
        super().__init__()
        name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        self.key, self._function = re.sub(r"\W", "", name), function
        higher = getattr(function, "higher_is_better", True)
        self.outputs = {self.key: Output(self.key, "higher" if higher else "lower")}
        self._parameters = _parameters(function, self.key)
        fields = {field for _, field in self._parameters} - {"prediction"}
        self.needs = frozenset(fields)

    def count(self, segments: Sequence[Segment]) -> Array:
        values = {segment: self._value(segment) for segment in dict.fromkeys(segments)}
        return np.array([(values[segment], 1) for segment in segments], float)

    def _value(self, segment: Segment) -> float:
        texts = list(segment.references)
        row = segment._asdict() | {"references": texts, "reference": texts and texts[0]}
        given = [(p, row[field]) for p, field in self._parameters]
        value = self._function(
            *(each for p, each in given if p.kind == p.POSITIONAL_ONLY),
            **{p.name: each for p, each in given if p.kind != p.POSITIONAL_ONLY},
        )
        value = value.item() if getattr(value, "shape", None) == () else value
        if not (isinstance(value, numbers.Real) and math.isfinite(value)):
            raise QGBenchError(
                f"The metric {self.key} returned {reprlib.repr(value)} for the question "
                f"{segment.prediction!r:.60}. Return one finite number."
            )
        return float(value)

    def formula(self, sums: Array) -> dict[str, Array]:
        return {self.key: sums[..., 0] / sums[..., 1]}

    def signature(self) -> str:
        with suppress(OSError, TypeError):
            source = inspect.getsource(self._function).encode(errors="replace")
            return f"own:{self.key}@{hashlib.sha256(source).hexdigest()[:8]}"
        return f"own:{self.key}"


def _parameters(function: Function, key: str) -> list[tuple[inspect.Parameter, str]]:
    """Whatever their names, the first is the prediction and the second the references."""
    found = []
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        optional = each.default is not each.empty or each.kind in (
            each.VAR_POSITIONAL,
            each.VAR_KEYWORD,
        )
        if each.name in _FIELDS:
            found.append((each, _FIELDS[each.name]))
        elif not optional and at < 2:
            found.append((each, Segment._fields[at]))
        elif not optional:
            raise QGBenchError(
                f"The metric {key} takes '{each.name}'. Choose from: {', '.join(_FIELDS)}."
            )
    if not found:
        raise QGBenchError(f"The metric {key} must take the parameter `prediction`.")
    return found
