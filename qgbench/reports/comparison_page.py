"""A comparison as one HTML file: its tables, the diagnostics and every row's questions."""

import json
from collections.abc import Iterator
from pathlib import Path

from qgbench.errors import QGBenchError
from qgbench.files import write_text
from qgbench.reports.charts import inclusion_chart, recall_chart
from qgbench.reports.figures import Figures
from qgbench.reports.scores import (
    LABELS,
    answerability_table,
    compared_keys,
    heading,
    p_text,
    with_interval,
)
from qgbench.reports.tables import Block, Heading, Table
from qgbench.reports.web import by_protocol, html, page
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
    systems = comparison.systems
    protocols = list(systems[0].scores.protocols)
    figures = [(system.name, Figures.of(system.scores)) for system in systems]
    warnings = [f"Warning: {s.name}: {w}" for s in systems for w in s.scores.warnings]
    parts = [
        html([heading(systems[0].scores), *warnings]),
        by_protocol({name: html(_table(comparison, name)) for name in protocols}),
        html(answerability_table({system.name: system.scores for system in systems})),
        recall_chart(figures),
        inclusion_chart(figures),
        _examples(comparison),
    ]
    write_text(path, f"{_GENERATED}\n{page('Comparison', protocols, parts)}\n")


def _table(comparison: Comparison, protocol: str) -> Iterator[Block]:
    first = comparison.systems[0]
    keys, rows = compared_keys(first.scores.protocols[protocol]), []
    for system in comparison.systems:
        cells = [with_interval(system.scores.protocols[protocol], key) for key in keys]
        if system.p_values:
            cells = [
                f"{c}, {p_text(system.p_values[protocol][k])}"
                for c, k in zip(cells, keys, strict=True)
            ]
        rows.append([system.name, *cells])
    yield Table(["system", *(LABELS[key] for key in keys)], rows)
    test = f"p is from a two-sided paired bootstrap test against {first.name}."
    yield f"{test}\n{first.scores.protocols[protocol].signature}"


def _examples(comparison: Comparison) -> str:
    gold = comparison._gold
    rows = [
        [key, _passage(gold, at), [" | ".join(gold.questions[at]), *questions]]
        for at, (key, *questions) in enumerate(zip(gold.ids, *comparison._questions, strict=True))
    ]
    names = ["reference", *(system.name for system in comparison.systems)]
    data = json.dumps({"names": names, "rows": rows}).replace("<", "\\u003c")
    return f"""{html([Heading("Examples", 3)])}
<p><input id="search" type="search" aria-label="Search" placeholder="Search any text, or an id">
<span id="count" role="status"></span></p>
<div id="examples"></div><button id="more">Show more</button>
<script type="application/json" id="rows">{data}</script>"""


def _passage(gold: Gold, row: int) -> tuple[str, str, str]:
    """Before, in and after the answer. Without an offset, its first occurrence stands for it."""
    passage = gold.passages[row] if gold.passages else ""
    answer = gold.answers[row] if gold.answers else ""
    start = gold.answer_starts[row] if gold.answer_starts else passage.find(answer)
    if start < 0:
        return f"{passage} (answer: ", answer, ")"
    return passage[:start], answer, passage[start + len(answer) :]
