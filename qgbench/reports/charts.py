"""The two diagnostics in detail, as tables that a page draws as bars."""

from collections.abc import Iterator, Sequence

from qgbench.reports.tables import Block, Heading, LowestFirst, Table
from qgbench.scoring.result import Scores

Named = Sequence[tuple[str, Scores]]


def charts(systems: Named) -> Iterator[Block]:
    """Chart each diagnostic that the systems have."""
    yield from _recall_chart([pair for pair in systems if pair[1].interrogative_recall])
    yield from _inclusion_chart(systems)


def _recall_chart(systems: Named) -> Iterator[Block]:
    if not systems:
        return
    types = systems[0][1].interrogative_recall
    supports = {word: each.support for word, each in types.items() if each.support}
    rows = []
    for name, scores in systems:
        recalls = (scores.interrogative_recall.get(word) for word in supports)
        rows.append([name, *(f"{each.recall or 0:.1f}" if each else "0" for each in recalls)])
    yield Heading("Interrogative recall", 3)
    yield "Of the gold questions with each word, the percentage whose prediction has it too."
    yield Table(["system", *(f"{word} ({n:,})" for word, n in supports.items())], rows, bars=100)


def _inclusion_chart(systems: Named) -> Iterator[Block]:
    known = [(name, scores.answer_inclusion) for name, scores in systems if scores.answer_inclusion]
    if not known:
        return
    figures = [(name, rates.complete, rates.partial) for name, rates in known]
    first = known[0][1]
    figures.append(("gold questions", first.gold_complete, first.gold_partial))
    longest = max(1, *(max(complete, partial) for _, complete, partial in figures))
    rows = [[name, f"{complete:.1f}", f"{partial:.1f}"] for name, complete, partial in figures]
    yield Heading("Answer inclusion", 3)
    yield "The percentage of questions that hold their whole answer, or a content word of it."
    yield Table(["system", LowestFirst("complete"), LowestFirst("partial")], rows, bars=longest)
