"""A comparison as one HTML file: its tables, the diagnostics and every row's questions."""

from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.files import write_text
from qgbench.reports.charts import charts
from qgbench.reports.score_tables import (
    comparison_table,
    gold_answerability,
    heading,
    marked,
    overlaps,
)
from qgbench.reports.web import Part, page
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
    systems, gold, first = comparison.systems, comparison._gold, comparison.systems[0].scores
    test = f"p is from a two-sided paired bootstrap test against {systems[0].name}."
    parts: list[Part] = [
        heading(first),
        *(f"Warning: {s.name}: {warning}" for s in systems for warning in s.scores.warnings),
        {
            k: [comparison_table(comparison, k, False), test, v.signature]
            for k, v in first.protocols.items()
        },
        *overlaps(comparison),
        *gold_answerability(first),
        *charts([(marked(system), system.scores) for system in systems]),
    ]
    rows = [
        [key, _passage(gold, at), [" | ".join(gold.questions[at]), *questions]]
        for at, (key, *questions) in enumerate(zip(gold.ids, *comparison._questions, strict=True))
    ]
    examples = {"names": ["reference", *(system.name for system in systems)], "rows": rows}
    write_text(path, f"{_GENERATED}\n{page('Comparison', first.protocols, parts, examples)}\n")


def _passage(gold: Gold, row: int) -> tuple[str, str, str]:
    """Before, in and after the answer. Without an offset, its first occurrence stands for it."""
    texts = gold.passages or gold.paragraphs
    passage = texts[row] if texts else ""
    answer = gold.answers[row] if gold.answers else ""
    start = gold.answer_starts[row] if gold.answer_starts else passage.find(answer)
    if start is None or start < 0:
        return f"{passage} (answer: ", answer, ")"
    return passage[:start], answer, passage[start + len(answer) :]
