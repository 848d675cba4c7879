"""Several systems on the same rows, each tested against the first."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError
from qgbench.io.fields import plain_name
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame
from qgbench.metrics.rouge import f_measure
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.given import Given
from qgbench.scoring.overlap import overlap_of_weights
from qgbench.scoring.predictions import NoSuchField, Predictions, read_predictions
from qgbench.scoring.request import GoldRequest, Names, Scorer
from qgbench.scoring.result import ComparedSystem, Comparison, Difference
from qgbench.scoring.significance import p_value


@checked
def compare(
    systems: Collection[Given] | Mapping[str, Given],
    references: Given | None = None,
    *,
    sources: Given | None = None,
    answers: Given | None = None,
    tokenize: bool | None = None,
    data: StrPath | Frame | None = None,
    split: str | None = None,
    source: StrPath | Iterable[StrPath] = (),
    subset: bool = False,
    field: str | None = None,
    protocols: Names = None,
    metrics: Names = None,
    examples: int = 5,
    reader: StrPath | None = None,
    reference_field: str | None = None,
    columns: Mapping[str, str] | None = None,
    strip_residue: bool = False,
) -> Comparison:
    """Score two or more systems, with paired bootstrap p-values against the first.

    `systems` is a list of predictions or a mapping from name to predictions. `examples` is how many
    of the most different rows to keep for each. The other arguments are those of `score`.
    """
    if isinstance(systems, str | os.PathLike) or len(systems) < 2:
        raise QGBenchError("Comparing takes at least two systems. Use `score` for one.")
    names = list(systems) if isinstance(systems, Mapping) else _names(list(systems))
    items = systems.values() if isinstance(systems, Mapping) else systems
    scorer, given = Scorer(metrics, protocols, reader, strip_residue), _read_all(list(items), field)
    surest = max(given, key=lambda each: (bool(each.data), bool(each.ids)))  # of its split
    gold = GoldRequest(
        references, sources, answers, tokenize, reference_field, data, split, source, columns
    ).find(surest)
    first, *others = [scorer.evaluate(each, gold, subset) for each in given]
    marks = [each.overlap or overlap_of_weights(gold, each.initial_weights) for each in given]
    compared = [ComparedSystem(names[0], first.result(True), {}, [], marks[0])]
    for name, other, mark in zip(names[1:], others, marks[1:], strict=True):
        if other.gold.ids != first.gold.ids:
            raise QGBenchError(
                f"{name} and {names[0]} predict different rows ({len(other.gold.ids):,} and "
                f"{len(first.gold.ids):,}). A paired test needs the same rows from both."
            )
        p_values = {protocol: _p_values(first, other, protocol) for protocol in first.protocols}
        differences = _differences(first, other, examples)
        compared.append(ComparedSystem(name, other.result(True), p_values, differences, mark))
    return Comparison(compared, first.gold, [each.natural for each in (first, *others)])


def _read_all(systems: Sequence[Given], field: str | None) -> list[Predictions]:
    """`field` is for the files that have it, of which there must be one."""
    found, errors, used = [], [], False
    for system in systems:
        try:
            found.append(read_predictions(system, field))
            used |= found[-1].field is not None and plain_name(found[-1].field) == plain_name(
                field or ""
            )
        except NoSuchField as error:
            errors.append(error)
            found.append(read_predictions(error.rows))
    if errors and not used:
        raise errors[0]
    return found


def _names(systems: Sequence[Given]) -> list[str]:
    """File names, with as many folders as tell them apart."""
    paths = [
        Path(item if isinstance(item, str | os.PathLike) else f"system {number}").parts
        for number, item in enumerate(systems, 1)
    ]
    depth = 1
    while len({path[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return [str(Path(*path[-depth:])) for path in paths]


def _p_values(first: Evaluation, other: Evaluation, protocol: str) -> dict[str, float]:
    base, scores = first.scores(protocol), other.scores(protocol)
    return {
        name: p_value(scores[name] - base[name], samples - first.samples(protocol)[name])
        for name, samples in other.samples(protocol).items()
    }


def _differences(first: Evaluation, other: Evaluation, limit: int) -> list[Difference]:
    gold = first.gold
    before, after = (
        np.array(list(map(f_measure, e.cleaned, gold.references))) for e in (first, other)
    )
    gains = 100 * (after - before)
    rows = [row for row in np.argsort(-np.abs(gains), kind="stable")[: max(limit, 0)] if gains[row]]
    texts = gold.ids, [texts[0] for texts in gold.questions], first.natural, other.natural
    return [Difference(*(each[row] for each in texts), float(gains[row])) for row in rows]  # type: ignore[call-arg]
