"""Several systems on the same rows, each tested against the first."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError
from qgbench.io.fields import plain_name
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame
from qgbench.metrics.rouge import f_measure
from qgbench.scoring.breakdowns import analysed
from qgbench.scoring.bundled import entries_for, published_for
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.given import Given
from qgbench.scoring.groups import members, short_names
from qgbench.scoring.overlap import overlap_of_weights
from qgbench.scoring.per_row import check_rows_file, write_rows
from qgbench.scoring.predictions import NoSuchField, Predictions, read_predictions
from qgbench.scoring.request import GoldRequest
from qgbench.scoring.result import ComparedSystem, Comparison, Difference
from qgbench.scoring.scorer import Metrics, Names, Scorer
from qgbench.scoring.seeds import require_same_rows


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
    metrics: Metrics = None,
    examples: int = 5,
    reader: StrPath | None = None,
    reference_field: str | None = None,
    columns: Mapping[str, str] | None = None,
    strip_residue: bool = False,
    by: Names = None,
    per_row: StrPath | None = None,
    worst: int = 0,
    entries: Names = None,
    published: bool = False,
    bertscore_model: StrPath | None = None,
    bertscore_layer: int | None = None,
    language: str | None = None,
) -> Comparison:
    """Score two or more systems, with paired bootstrap p-values against the first.

    `systems` is a list of predictions or a mapping from name to predictions. `examples` is how many
    of the most different rows to keep for each. `entries` names systems of the bundled
    leaderboard, and `published` adds its quoted figures. The other arguments are those of `score`.
    """
    wanted, kinds = listed(entries), listed(by)
    if isinstance(systems, str | os.PathLike) or len(systems) < 2 - bool(wanted or published):
        raise QGBenchError("Comparing takes at least two systems. Use `score` for one.")
    names = list(systems) if isinstance(systems, Mapping) else _names(list(systems))
    groups = list(map(members, systems.values() if isinstance(systems, Mapping) else systems))
    bertscore = bertscore_model, bertscore_layer
    scorer = Scorer(metrics, protocols, reader, strip_residue, bertscore, bool(per_row))
    if per_row:
        check_rows_file(Path(per_row))
    files = iter(every := _read_all([each for group in groups for each in group.values()], field))
    given = [{seed: next(files) for seed in group} for group in groups]
    surest = max(every, key=lambda each: (bool(each.data), bool(each.ids)))  # of its split
    gold = GoldRequest(
        references,
        sources,
        answers,
        tokenize,
        reference_field,
        data,
        split,
        source,
        columns,
        language,
    ).find(surest, "entity-type" in kinds, scorer.bare)
    measured = [base := scorer.system(given[0], gold, subset)]
    for name, folders in (entries_for(base.first.gold, wanted) if wanted else {}).items():
        names.append(name + " (bundled)" * (name in names))
        given.append({folder.name: read_predictions(folder) for folder in folders})
    quoted, note = published_for(base.first.gold, base.first.protocols) if published else ([], None)
    measured += [scorer.system(seeds, gold, subset) for seeds in given[1:]]
    compared = []
    for name, seeds, system in zip(names, given, measured, strict=True):
        require_same_rows(names[0], base.first, name, system.first)
        tested = () if system is base else base.first.protocols
        marks = (p.overlap or overlap_of_weights(gold, p.initial_weights) for p in seeds.values())
        compared.append(
            ComparedSystem(
                name,
                analysed(system, True, kinds, worst, scorer.main_key),
                {protocol: system.p_values(base, protocol) for protocol in tested},
                _differences(base.first, system.first, examples) if tested else [],
                next(filter(None, marks), None),
            )
        )
    compared[0].scores.warnings.extend(filter(None, [note]))
    if per_row:
        write_rows(list(zip(names, measured, strict=True)), Path(per_row))
    return Comparison(compared, measured, quoted)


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
    """Files with commas between them go by the first."""
    numbered = enumerate(systems, 1)
    paths = [str(s) if isinstance(s, str | os.PathLike) else f"system {n}" for n, s in numbered]
    return short_names([p if os.path.lexists(p) else re.sub(",.*", ",…", p) for p in paths])


def _differences(first: Evaluation, other: Evaluation, limit: int) -> list[Difference]:
    gold = first.gold
    before, after = (
        np.array(list(map(f_measure, e.cleaned, gold.references))) for e in (first, other)
    )
    gains = 100 * (after - before)
    rows = [row for row in np.argsort(-np.abs(gains), kind="stable")[: max(limit, 0)] if gains[row]]
    texts = gold.ids, ["".join(q[:1]) for q in gold.questions], first.natural, other.natural
    return [Difference(*(each[row] for each in texts), float(gains[row])) for row in rows]  # type: ignore[call-arg]
