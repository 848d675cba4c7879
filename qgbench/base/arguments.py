"""The public functions' arguments, checked against their annotations."""

import inspect
import numbers
import os
import reprlib
from collections.abc import Callable, Mapping
from functools import wraps
from types import UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from qgbench.base.errors import QGBenchError, unknown_name

P = ParamSpec("P")
T = TypeVar("T")


class WrongArgument(QGBenchError, TypeError):
    pass


def checked(function: Callable[P, T]) -> Callable[P, T]:
    signature = inspect.signature(function)
    parameters = signature.parameters

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if unknown := kwargs.keys() - parameters.keys():
            raise WrongArgument(str(unknown_name("argument", min(unknown), parameters)))
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise WrongArgument(f"{function.__name__}(): {error}.") from None
        for name, value in given.items():
            unset = value is None and not parameters[name].default
            if not unset and not _fits(value, kind := parameters[name].annotation):
                wanted = inspect.formatannotation(kind).replace("collections.abc.", "")
                raise WrongArgument(
                    f"{function.__name__}(): {name} can't be {reprlib.repr(value)}. Give {wanted}."
                )
        return function(*args, **kwargs)

    return call


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind in (bool, int, float):
        number = numbers.Real if kind is float else numbers.Integral
        return isinstance(value, number) or type(value).__name__ == kind.__name__  # NumPy's bool
    if kind is Any or origin is Literal:
        return kind is Any or isinstance(value, str)
    if origin is Callable:
        return callable(value)
    if not isinstance(value, origin) or isinstance(value, bytes):
        return False
    if isinstance(value, str | os.PathLike):
        return origin is not Mapping and "\0" not in str(value)
    if isinstance(value, Mapping) and origin is Mapping:
        return all(_fits(k, parts[0]) and _fits(v, parts[1]) for k, v in value.items())
    # Any other iterable might be used up by looking.
    return not (parts and isinstance(value, list | tuple | set)) or all(
        _fits(v, parts[0]) for v in value
    )


def listed(value: Any) -> list[Any]:
    """An argument that takes one name or path, several, or None."""
    if isinstance(value, str | os.PathLike):
        return [value]
    return [] if value is None else list(value)
