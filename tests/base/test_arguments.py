import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import qgbench
from qgbench.base.arguments import WrongArgument, _fits, checked
from qgbench.io.files import StrPath
from qgbench.io.table import TableLike


@checked
def job(
    table: TableLike = "x",
    *,
    source: StrPath | Iterable[StrPath] = (),
    metrics: str | Callable[..., float] | Iterable[str | Callable[..., float]] | None = None,
    columns: Mapping[str, str] | None = None,
    seed: int = 1,
    share: float = 0.5,
    quiet: bool = False,
    kind: Literal["names", "all"] = "names",
):
    return locals()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("table", pd.DataFrame({"a": [1]})),
        ("table", np.array(["Who?"])),
        ("table", {"a": "Who?"}),
        ("source", [Path("a"), "b"]),
        ("source", None),
        ("metrics", ["bleu", len]),
        ("seed", np.int64(3)),
        ("share", 1),
        ("quiet", np.True_),
        ("kind", "nams"),
    ],
)
def test_a_fitting_argument_arrives_unconverted(name, value):
    assert job(**{name: value})[name] is value


def test_an_iterator_is_not_used_up():
    assert list(job(source=iter("ab"))["source"]) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("table", 7),
        ("table", b"x"),
        ("table", "a\0b"),
        ("table", None),
        ("source", ["a", 7]),
        ("metrics", [7]),
        ("columns", {"context": 7}),
        ("columns", "context=text"),
        ("seed", "3"),
        ("seed", 1.5),
        ("quiet", "no"),
        ("kind", 7),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(name, value):
    with pytest.raises(WrongArgument, match=rf"job\(\): {name} can't be"):
        job(**{name: value})


def test_a_misspelt_argument_gets_a_suggestion_unless_there_are_options():
    with pytest.raises(WrongArgument, match="Did you mean 'seed'"):
        job(sed=1)

    @checked
    def open_ended(**options: object):
        return options

    assert open_ended(sed=1) == {"sed": 1}


def test_every_public_annotation_can_be_checked():
    functions = [getattr(qgbench, name) for name in qgbench.__all__]
    functions = [function for function in functions if inspect.isfunction(function)]
    assert qgbench.score in functions
    for function in functions:
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind != parameter.VAR_KEYWORD:
                assert not _fits(object(), parameter), (function.__name__, name)
