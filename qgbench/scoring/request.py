"""The options that `score` and `compare` share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from qgbench.base.arguments import WrongArgument, checked, listed
from qgbench.base.errors import unknown_name
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame
from qgbench.io.table import TableLike
from qgbench.metrics import registry
from qgbench.scoring.scorer import Metrics, Names, Scorer

# What `allow` may name: each is otherwise a reason to refuse.
ALLOWANCES = ("order", "gold", "language", "seeds")


@dataclass(kw_only=True)
class Request:
    """What to score against, how to treat the text, and what to measure.

    Each field is an option of `qgbench score`, whose help describes it.
    """

    # The gold rows, from a data set...
    data: StrPath | Frame | None = None
    split: str | None = None
    source: StrPath | Iterable[StrPath] = ()
    columns: Mapping[str, str] | None = None
    # ...or given directly.
    references: TableLike | None = None
    reference_field: str | None = None
    sources: TableLike | None = None
    answers: TableLike | None = None
    # For sets of pairs: the paragraphs that they were made from, and how many of them to score.
    text: Iterable[str | Mapping[str, str]] | None = None
    sample: int | None = None

    # The predictions.
    field: str | None = None
    subset: bool = False
    allow: Names = None
    training_data: StrPath | None = None
    initial_weights: str | None = None

    # The text.
    language: str | None = None
    tokenize: bool | None = None
    strip_residue: bool = True

    # The figures.
    metrics: Metrics = None
    protocols: Names = None
    by: Names = None
    worst: int = 0
    per_row: StrPath | None = None

    def __post_init__(self) -> None:
        # Each may be an iterator, which could be read only once.
        self.source = listed(self.source)
        self.protocols = listed(self.protocols)
        self.by = listed(self.by)
        self.allow = listed(self.allow)
        for name in self.allow:
            if name not in ALLOWANCES:
                raise unknown_name("thing to allow", name, ALLOWANCES)

    @property
    def names_data(self) -> bool:
        return bool(self.data is not None or self.split or self.source or self.columns)

    @property
    def names_references(self) -> bool:
        return self.references is not None or bool(self.reference_field)

    def allows(self, name: str) -> bool:
        return name in listed(self.allow)


def read_options(options: Mapping[str, Any]) -> tuple[Request, Scorer]:
    """Sort keyword arguments into the request's own and those that metrics declare."""
    own = {each.name for each in fields(Request)}
    of_metrics = registry.options()
    for name in options:
        if name not in own and name not in of_metrics:
            raise WrongArgument(str(unknown_name("argument", name, [*own, *of_metrics])))
    request = checked(Request)(**{name: options[name] for name in own & options.keys()})
    metric_options = {name: options[name] for name in options.keys() - own}
    return request, Scorer(request.metrics, metric_options, per_row=bool(request.per_row))
