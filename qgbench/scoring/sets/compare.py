"""Several systems' sets on the same paragraphs, each tested against the first."""

from collections.abc import Sequence

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import canonical_name
from qgbench.scoring import bundled
from qgbench.scoring.comparison import ComparedSystem, Comparison
from qgbench.scoring.gold_rule import DEFAULT_DATA
from qgbench.scoring.job import Files
from qgbench.scoring.predictions import read_several
from qgbench.scoring.request import Request
from qgbench.scoring.scorer import Scorer
from qgbench.scoring.sets.measure import score_sets
from qgbench.store.entry import sets_task
from qgbench.store.signature import SETS


def compare_sets(
    names: Sequence[str],
    systems: Sequence[Files],
    request: Request,
    scorer: Scorer,
    entries: Sequence[str],
    published: bool,
) -> Comparison:
    """`entries` adds systems of the bundled leaderboard, and so takes its sample of paragraphs."""
    if published:
        raise QGBenchError("No published figures are bundled for sets. Leave out --published.")
    names, systems = list(names), list(systems)
    data = canonical_name(request.data) if isinstance(request.data, str) else DEFAULT_DATA
    chosen = bundled.entries_in(sets_task(data), entries) if entries else {}
    for name, folders in chosen.items():
        names.append(f"{name} (bundled)" if name in names else name)
        files = read_several(folders, None, sets=True)
        systems.append({folder.name: file for folder, file in zip(folders, files, strict=True)})
    base, *others = score_sets(systems, request, scorer, resample=True)
    compared = [ComparedSystem(names[0], base, {}, [])]
    for name, scores in zip(names[1:], others, strict=True):
        p_values = {key: scores.p_value(base, SETS, key) for key in scores.outputs}
        covers = "methods" if base.seeds and scores.seeds else "files"
        compared.append(ComparedSystem(name, scores, {SETS: p_values}, [], covers))
    return Comparison(compared)
