"""The public functions' arguments, checked against their annotations."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterator
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from qgbench.base.errors import QGBenchError, unknown_name

P = ParamSpec("P")
T = TypeVar("T")


class WrongArgument(QGBenchError, TypeError):
    """A public function was called with an argument of the wrong name or type."""


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Refuse a call whose arguments don't fit the function's annotations.

    Unlike with `pydantic.validate_call`, the function gets its arguments unconverted, so a
    DataFrame stays one. A function that takes `**options` checks those itself.
    """
    signature = inspect.signature(function)
    named = {name: p for name, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD}
    takes_options = len(named) < len(signature.parameters)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        unknown = kwargs.keys() - named.keys()
        if unknown and not takes_options:
            raise WrongArgument(str(unknown_name("argument", min(unknown), named)))
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise WrongArgument(f"{function.__name__}(): {error}.") from None
        for name, value in given.items():
            if name in named and not _fits(value, named[name]):
                wanted = inspect.formatannotation(named[name].annotation)
                raise WrongArgument(
                    f"{function.__name__}(): {name} can't be {reprlib.repr(value)}. "
                    f"Give {wanted.replace('collections.abc.', '')}."
                )
        return function(*args, **kwargs)

    return call


def listed(value: Any) -> list[Any]:
    """Make a list of an argument that takes one name or path, several, or None."""
    if isinstance(value, str | os.PathLike):
        return [value]
    return [] if value is None else list(value)


def _fits(value: Any, parameter: inspect.Parameter) -> bool:
    if value is parameter.default or (value is None and not parameter.default):
        return True
    if isinstance(value, bytes) or (isinstance(value, str | os.PathLike) and "\0" in str(value)):
        return False
    from pydantic import ValidationError

    is_numpy_scalar = getattr(value, "shape", None) == ()
    try:
        valid = _adapter(parameter.annotation).validate_python(
            value.item() if is_numpy_scalar else value
        )
        # An Iterable's items are checked as they are drawn, which might use up any other kind.
        if isinstance(value, list | tuple | set) and isinstance(valid, Iterator):
            list(valid)
    except ValidationError as error:
        # The function suggests the right spelling of a choice.
        return isinstance(value, str) and error.errors()[0]["type"] == "literal_error"
    return True


@cache
def _adapter(annotation: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(annotation, config=ConfigDict(strict=True, arbitrary_types_allowed=True))
