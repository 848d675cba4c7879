"""A comparison as one HTML file: its tables, the diagnostics and every row's questions."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from qgbench.base.errors import QGBenchError
from qgbench.io.files import write_text
from qgbench.metrics.registry import in_order
from qgbench.reports.charts import charts
from qgbench.reports.comparison_tables import (
    analyses,
    comparison_table,
    footnotes,
    marked,
    the_test,
)
from qgbench.reports.score_tables import gold_answerability, heading, labels
from qgbench.reports.web import Part, page
from qgbench.scoring.breakdowns import BREAKDOWNS, row_labels
from qgbench.scoring.gold import Gold
from qgbench.scoring.result import Comparison

_GENERATED = "<!-- Written by `qgbench compare`. -->"


def check_page_file(path: Path) -> None:
    """Only an earlier page may be replaced: any other file might be one of the inputs."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(len(_GENERATED)) != _GENERATED.encode():
                raise QGBenchError(f"{path} isn't a page of qgbench's. Give --html another name.")


def write_page(comparison: Comparison, path: Path) -> None:
    systems, first = comparison.systems, comparison.systems[0].scores
    test = f"p is from {the_test(comparison)}."
    parts: list[Part] = [
        heading(first),
        *(f"Warning: {s.name}: {warning}" for s in systems for warning in s.scores.warnings),
        {
            k: [comparison_table(comparison, k, False), test, v.signature]
            for k, v in first.protocols.items()
        },
        *footnotes(comparison),
        *gold_answerability(first),
        *analyses(comparison),
        *charts([(marked(system), system.scores) for system in systems]),
    ]
    body = page("Comparison", first.protocols, parts, _examples(comparison))
    write_text(path, f"{_GENERATED}\n{body}\n")


def _examples(comparison: Comparison) -> dict[str, Any]:
    """Of several seeds, the first one's questions are shown, with their own scores."""
    runs = [system.first for system in comparison._measured]
    gold, outputs, merits = runs[0].gold, runs[0].outputs, [run.per_row(True) for run in runs]
    keys = [key for key in in_order(outputs) if outputs[key].compared and outputs[key].better]
    scores = np.array([[each[key] for key in keys] for each in merits]).transpose(2, 0, 1).round(2)
    groups = {}
    for kind in BREAKDOWNS:
        with suppress(QGBenchError):  # the data doesn't allow it
            groups[kind] = row_labels(gold, kind)
    rows = [
        [
            key,
            _passage(gold, at),
            " | ".join(gold.questions[at]),
            [run.natural[at] for run in runs],
            scores[at].tolist(),
            [f"{kind}: {each[at]}" for kind, (each, _) in groups.items()],
        ]
        for at, key in enumerate(gold.ids)
    ]
    return {
        "names": [system.name for system in comparison.systems],
        "metrics": [
            "smoothed " * (k == "bleu4") + t for k, t in zip(keys, labels(keys), strict=True)
        ],
        "groups": [f"{k}: {n}" for k, (each, order) in groups.items() for n in order if n in each],
        "rows": rows,
    }


def _passage(gold: Gold, row: int) -> tuple[str, str, str]:
    """Before, in and after the answer. Without an offset, its first occurrence stands for it."""
    texts = gold.passages or gold.paragraphs
    passage = texts[row] if texts else ""
    answer = gold.answers[row] if gold.answers else ""
    start = gold.answer_starts[row] if gold.answer_starts else passage.find(answer)
    if start is None or start < 0:
        return f"{passage} (answer: ", answer, ")"
    return passage[:start], answer, passage[start + len(answer) :]
