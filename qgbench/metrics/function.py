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
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.metrics.metric import Array, Output, Segment
from qgbench.metrics.ratings import RatedMetric

Function = Callable[..., Any]
Values = dict[str, float]  # what the function gives one question, by name

_UNNAMED = ""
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


class FunctionMetric(RatedMetric):
    """Calls a function on each segment, giving each parameter the field that its name asks for.

    The function returns a number, a dict of named numbers, or None for a row that it can't rate.
    If it has the attribute `batch_size`, it takes lists of so many rows, and returns a list.
    """

    text = "written"

    def __init__(self, function: Function) -> None:
        super().__init__()
        self._function = function
        named = getattr(function, "func", function)  # a partial has no name of its own
        self.key = re.sub(r"\W", "", getattr(named, "__name__", type(function).__name__))
        self._signature = inspect.signature(function)
        self._fields = _fields_by_parameter(self._signature, self.key)
        self.needs = frozenset(self._fields.values()) - {"prediction"}
        self._batch_size = getattr(function, "batch_size", None)
        is_count = isinstance(self._batch_size, int) and self._batch_size > 0
        if not (self._batch_size is None or is_count):
            raise QGBenchError(f"The batch_size of the metric {self.key} must be at least 1.")
        self._names: list[str] = []  # of its values, known once it has been called
        self.outputs = dict([self._output(_UNNAMED)])

    def count(self, segments: Sequence[Segment]) -> Array:
        values: dict[Segment, Values] = {}
        distinct = list(dict.fromkeys(segments))
        size = self._batch_size or 1
        for first in range(0, len(distinct), size):
            batch = distinct[first : first + size]
            values.update(zip(batch, self._values(batch), strict=True))
        self._declare(list(dict.fromkeys(name for each in values.values() for name in each)))
        rows = [[values[segment].get(name) for name in self._names] for segment in segments]
        return self.rated_counts(rows, f"The metric {self.key} returned None for every one.")

    def signature(self) -> str:
        try:
            source = inspect.getsource(self._function).encode(errors="replace")
        except (OSError, TypeError):
            return f"own:{self.key}"
        return f"own:{self.key}@{hashlib.sha256(source).hexdigest()[:8]}"

    def _declare(self, names: list[str]) -> None:
        """Make an output of each name that the function returned, which later calls must keep."""
        if not self._names:
            self._names = names or [_UNNAMED]
            self.outputs = dict(map(self._output, self._names))
        if not set(names) <= set(self._names) or (_UNNAMED in names and len(names) > 1):
            raise QGBenchError(
                f"The metric {self.key} doesn't always return the same values. Return a number "
                "each time, or a dict with the same keys."
            )

    def _output(self, name: str) -> tuple[str, Output]:
        key = self.key if name == _UNNAMED else f"{self.key}.{name}"
        is_higher_better = getattr(self._function, "higher_is_better", True)
        if isinstance(is_higher_better, Mapping):
            is_higher_better = is_higher_better.get(name, True)
        return key, Output(key, "higher" if is_higher_better else "lower", limits=_UNBOUNDED)

    def _values(self, batch: Sequence[Segment]) -> list[Values]:
        """Call the function once, and check what it returns for each segment."""
        arguments = self._signature.bind_partial()
        for name, field in self._fields.items():
            column = [_field_of(segment, field) for segment in batch]
            arguments.arguments[name] = column if self._batch_size else column[0]
        try:
            returned = self._function(*arguments.args, **arguments.kwargs)
        except Exception as error:  # or the user's own OSError would pass for one of our files'
            what = "the batch from the question" if self._batch_size else "the question"
            raise QGBenchError(
                f"The metric {self.key} failed for {what} {batch[0].prediction!r:.60}: "
                f"{_described(error)}."
            ) from error
        results = _plain(returned) if self._batch_size else [returned]
        if not isinstance(results, list | tuple) or len(results) != len(batch):
            raise QGBenchError(
                f"The metric {self.key} returned {reprlib.repr(returned)} for a batch of "
                f"{len(batch)}. Return a list, with a result for each question."
            )
        return list(map(self._checked, results, batch))

    def _checked(self, result: Any, segment: Segment) -> Values:
        named = result if isinstance(result, Mapping) else {_UNNAMED: result}
        values = {str(name): _plain(value) for name, value in named.items() if value is not None}
        if not all(isinstance(v, numbers.Real) and math.isfinite(v) for v in values.values()):
            raise QGBenchError(
                f"The metric {self.key} returned {reprlib.repr(result)} for the question "
                f"{segment.prediction!r:.60}. Return one finite number, a dict of them, or None."
            )
        return values


def _field_of(segment: Segment, field: str) -> str | list[str]:
    if field == "references":
        return list(segment.references)
    return segment.references[0] if field == "reference" else str(getattr(segment, field))


def _plain(value: Any) -> Any:
    """Turn an array or a scalar of NumPy's, torch's or pandas' into Python's list or number."""
    return value.tolist() if hasattr(value, "tolist") else value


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
