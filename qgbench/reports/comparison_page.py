"""A comparison as one HTML file: its tables, the diagnostics and every row's questions."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.io.files import write_text
from qgbench.reports.charts import charts
from qgbench.reports.comparison_tables import (
    analyses,
    footnotes,
    marked,
    signatures,
    sortable_table,
    the_test,
)
from qgbench.reports.score_tables import gold_answerability, heading
from qgbench.reports.tables import Block
from qgbench.reports.web import Part, standalone_page
from qgbench.scoring.breakdowns import BREAKDOWNS, Parts, divide
from qgbench.scoring.comparison import Comparison
from qgbench.scoring.gold import Gold

_GENERATED = "<!-- Written by `qgbench compare`. -->"


def check_page_file(path: Path) -> None:
    """Refuse to replace any file but an earlier page: it might be one of the inputs."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(len(_GENERATED)) != _GENERATED.encode():
                raise QGBenchError(f"{path} isn't a page of qgbench's. Give --html another name.")


def write_page(comparison: Comparison, path: Path) -> None:
    systems = comparison.systems
    first = systems[0].scores
    tables: dict[str, list[Block]] = {
        protocol: [sortable_table(comparison, protocol), signatures(comparison, protocol)]
        for protocol in first.protocols
    }
    parts: list[Part] = [
        heading(first),
        *(f"Warning: {each.name}: {text}" for each in systems for text in each.scores.warnings),
        tables,
        f"p is from {the_test(comparison)}",
        *footnotes(comparison),
        *gold_answerability(first),
        *analyses(comparison),
        *charts([(marked(system), system.scores) for system in systems]),
    ]
    examples = None if first.holds_sets else _examples(comparison)
    page = standalone_page("Comparison", list(first.protocols), parts, examples)
    write_text(path, f"{_GENERATED}\n{page}\n")


def _examples(comparison: Comparison) -> dict[str, Any]:
    """Give every row to the page's script. Of several seeds, the first one's are shown."""
    evaluations = {at: each.rows for at, each in enumerate(comparison.systems) if each.rows}
    gold = evaluations[0].gold
    outputs = comparison.systems[0].scores.outputs
    keys = [key for key, output in outputs.items() if output.compared and output.better]
    merits = [evaluation.merits() for evaluation in evaluations.values()]
    breakdowns: dict[str, Parts] = {}
    for kind in dict.fromkeys([*BREAKDOWNS, *comparison.systems[0].scores.breakdowns]):
        with suppress(QGBenchError):  # the data doesn't allow it
            breakdowns[kind] = divide(gold, kind)
    rows = [
        [
            row_id,
            _passage(gold, row),
            " | ".join(gold.questions[row]),
            [evaluation.predictions[row] for evaluation in evaluations.values()],
            [[round(float(each[key][row]), 2) for key in keys] for each in merits],
            [f"{kind}: {parts.labels[row]}" for kind, parts in breakdowns.items()],
        ]
        for row, row_id in enumerate(gold.ids)
    ]
    return {
        "names": [marked(comparison.systems[at]) for at in evaluations],
        "metrics": ["smoothed BLEU-4" if key == "bleu4" else outputs[key].label for key in keys],
        "groups": [
            f"{kind}: {name}" for kind, parts in breakdowns.items() for name in parts.members()
        ],
        "rows": rows,
    }


def _passage(gold: Gold, row: int) -> tuple[str, str, str]:
    """Split a passage around its answer. Without an offset, its first occurrence stands for it."""
    passages = gold.column("passage")
    passage = passages[row] if passages else ""
    answer = gold.answers[row] if gold.answers else ""
    start = gold.answer_starts[row] if gold.answer_starts else passage.find(answer)
    if start is None or start < 0:
        return f"{passage} (answer: ", answer, ")"
    return passage[:start], answer, passage[start + len(answer) :]
