"""A user's function as a metric: the mean of what it returns for each question."""

import hashlib
import inspect
import math
import numbers
import pkgutil
import re
import reprlib
import runpy
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.metrics.metric import Array, Metric, Output, Segment, mean_counts

Function = Callable[..., Any]

_UNBOUNDED = (-math.inf, math.inf)
_FIELDS = ("prediction", "references", "reference", "passage", "paragraph", "answer")
# Other libraries' names for them. Nothing is given to a parameter by its position.
_SYNONYMS = {
    **dict.fromkeys(["question", "hypothesis", "candidate", "text", "pred", "hyp"], "prediction"),
    **dict.fromkeys(["refs", "golds"], "references"),
    **dict.fromkeys(["ref", "gold"], "reference"),
    "context": "paragraph",
}


def import_function(name: str) -> Function:
    """Import the function that FILE.py:NAME or MODULE:NAME names."""
    place, _, attribute = name.rpartition(":")
    try:
        if place.endswith(".py"):
            found = runpy.run_path(place).get(attribute)
        else:
            found = pkgutil.resolve_name(name)
    except Exception as error:  # the user's module may raise anything
        raise QGBenchError(
            f"{name} can't be imported: {_described(error)}. Give FILE.py:FUNCTION."
        ) from error
    if not callable(found):
        raise QGBenchError(f"{place} has no function '{attribute}'. Give FILE.py:FUNCTION.")
    function: Function = found
    return function


class FunctionMetric(Metric):
    """Calls a function on each segment, giving each parameter the field that its name asks for."""

    text = "written"

    def __init__(self, function: Function) -> None:
        super().__init__()
        self._function = function
        named = getattr(function, "func", function)  # a partial has no name of its own
        self.key = re.sub(r"\W", "", getattr(named, "__name__", type(function).__name__))
        is_higher_better = getattr(function, "higher_is_better", True)
        output = Output(self.key, "higher" if is_higher_better else "lower", limits=_UNBOUNDED)
        self.outputs = {self.key: output}
        self._signature = inspect.signature(function)
        self._fields = _fields_by_parameter(self._signature, self.key)
        self.needs = frozenset(self._fields.values()) - {"prediction"}

    def count(self, segments: Sequence[Segment]) -> Array:
        values = {segment: self._value(segment) for segment in dict.fromkeys(segments)}
        return mean_counts([values[segment] for segment in segments])

    def formula(self, sums: Array) -> dict[str, Array]:
        return {self.key: sums[..., 0] / sums[..., 1]}

    def signature(self) -> str:
        try:
            source = inspect.getsource(self._function).encode(errors="replace")
        except (OSError, TypeError):
            return f"own:{self.key}"
        return f"own:{self.key}@{hashlib.sha256(source).hexdigest()[:8]}"

    def _value(self, segment: Segment) -> float:
        where = f"for the question {segment.prediction!r:.60}"
        try:
            value = self._call(segment)
        except Exception as error:  # or the user's own OSError would pass for one of our files'
            raise QGBenchError(
                f"The metric {self.key} failed {where}: {_described(error)}."
            ) from error
        if getattr(value, "shape", None) == ():  # a scalar of NumPy's or torch's
            value = value.item()
        if not (isinstance(value, numbers.Real) and math.isfinite(value)):
            raise QGBenchError(
                f"The metric {self.key} returned {reprlib.repr(value)} {where}. "
                "Return one finite number."
            )
        return float(value)

    def _call(self, segment: Segment) -> Any:
        row = segment._asdict()
        row["references"] = list(segment.references)
        row["reference"] = segment.references[0] if segment.references else None
        arguments = self._signature.bind_partial()
        arguments.arguments.update({name: row[field] for name, field in self._fields.items()})
        return self._function(*arguments.args, **arguments.kwargs)


def _fields_by_parameter(signature: inspect.Signature, key: str) -> dict[str, str]:
    """Decide what each parameter is given, and refuse a required one that we can't fill."""
    parameters = signature.parameters
    fields = {}
    for name, parameter in parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        is_required = parameter.default is parameter.empty and not is_variadic
        meant = _SYNONYMS.get(name)
        if name in _FIELDS:
            fields[name] = name
        elif meant and meant not in parameters and (is_required or name == "context"):
            fields[name] = meant
        elif is_required:
            raise QGBenchError(
                f"The metric {key} takes '{name}', which qgbench can't fill. Give it a default, "
                f"or choose from: {', '.join(_FIELDS)}."
            )
    if not fields:
        raise QGBenchError(f"The metric {key} must take the parameter `prediction`.")
    return fields


def _described(error: Exception) -> str:
    """Name an exception, and the last line of the user's own file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    outside = [f for f in frames if f.filename != __file__ and not f.filename.startswith("<frozen")]
    own = [frame for frame in outside if frame.filename == outside[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
