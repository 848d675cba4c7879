"""The two diagnostics in detail, as tables that a page draws as bars."""

from collections.abc import Iterator, Sequence

from qgbench.leaderboard.entries import Figures
from qgbench.reports.tables import Block, Heading, Table
from qgbench.scoring.result import Scores


def charts(systems: Sequence[tuple[str, Figures | Scores]]) -> Iterator[Block]:
    words = {k: v.support for k, v in systems[0][1].interrogative_recall.items() if v.support}
    rows = [
        [name, *(f"{s.interrogative_recall[w].recall or 0:.1f}" for w in words)]
        for name, s in systems
    ]
    if words:
        yield Heading("Interrogative recall", 3)
        yield "Of the gold questions with each word, the percentage whose prediction has it too."
        yield Table(["system", *(f"{word} ({n:,})" for word, n in words.items())], rows, bars=100)
    if known := [(name, rates) for name, each in systems if (rates := each.answer_inclusion)]:
        pairs = [(name, rates.complete, rates.partial) for name, rates in known]
        pairs.append(("gold questions", known[0][1].gold_complete, known[0][1].gold_partial))
        rows = [[name, *(f"{rate:.1f}" for rate in rates)] for name, *rates in pairs]
        yield Heading("Answer inclusion", 3)
        yield "The percentage of questions that hold their whole answer, or a content word of it."
        yield Table(
            ["system", "complete", "partial"], rows, bars=max(1, *(max(p[1:]) for p in pairs))
        )
