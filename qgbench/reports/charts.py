"""The two diagnostics as bar charts in plain HTML, so that they sort like any other table."""

from collections.abc import Sequence
from html import escape

from qgbench.reports.figures import Figures
from qgbench.reports.tables import Heading
from qgbench.reports.web import html, table_html

Systems = Sequence[tuple[str, Figures]]


def recall_chart(systems: Systems) -> str:
    supports = {k: v.support for k, v in systems[0][1].interrogative_recall.items() if v.support}
    header = ["system", *(f"{word} ({support:,})" for word, support in supports.items())]
    rows = [
        [escape(name), *(_bar(figures.interrogative_recall[w].recall or 0, 100) for w in supports)]
        for name, figures in systems
    ]
    note = "Of the gold questions with each word, the percentage whose prediction has it too."
    return html([Heading("Interrogative recall", 3), note]) + table_html(header, rows, 1, "chart")


def inclusion_chart(systems: Systems) -> str:
    known = [(name, rates) for name, figures in systems if (rates := figures.answer_inclusion)]
    if not known:
        return ""
    gold = known[0][1].gold_complete, known[0][1].gold_partial
    pairs = [(name, (rates.complete, rates.partial)) for name, rates in known]
    longest = max(1, *gold, *(max(pair) for _, pair in pairs))
    rows = [[escape(name), *(_bar(value, longest) for value in pair)] for name, pair in pairs]
    rows.append(["gold questions", *(_bar(value, longest, "gold") for value in gold)])
    note = "The percentage of questions that hold their whole answer, or a content word of it."
    chart = table_html(["system", "complete", "partial"], rows, 1, "chart")
    return html([Heading("Answer inclusion", 3), note]) + chart


def _bar(value: float, longest: float, kind: str = "") -> str:
    return (
        f'<div class="bar {kind}" style="--share: {100 * value / longest:.1f}%">{value:.1f}</div>'
    )
