"""Several systems' scores as tables, with the best of each column marked."""

from collections.abc import Callable, Iterator
from textwrap import wrap

from qgbench.reports.score_tables import (
    characters_note,
    failures_table,
    gold_answerability,
    heading,
    labels,
    marks,
    number,
    p_text,
    part_cells,
    parts_note,
    resampled_units,
    residue_note,
    several_blocks,
    shown,
    subset_note,
    trivial_note,
    with_interval,
    worst_table,
)
from qgbench.reports.tables import Block, Table, with_best
from qgbench.scoring.comparison import ComparedSystem, Comparison
from qgbench.scoring.significance import LEVEL

_PASSAGE_WIDTH = 90  # characters to a line

# Writes the cell of a system's score, by the score's key.
CellText = Callable[[ComparedSystem, str], str]


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    """Lay out all that `qgbench compare` prints."""
    first, *others = comparison.systems
    yield heading(first.scores)
    for protocol in first.scores.protocols:
        yield _with_p_below(comparison, protocol)
    if others:
        yield f"p is from {the_test(comparison)}"
    yield from footnotes(comparison)
    yield from gold_answerability(first.scores)
    yield from failures_table({marked(each): each.scores for each in comparison.systems})
    yield from analyses(comparison)
    for system in others:
        yield from _differences(first, system)
    yield "\n".join(signatures(comparison, protocol) for protocol in first.scores.protocols)


def brief_blocks(comparison: Comparison) -> Iterator[Block]:
    """Give a line for each system, as a paper has it."""
    scores = comparison.systems[0].scores
    keys = [key for key in _keys(comparison) if scores.outputs[key].better]
    for protocol in scores.protocols:
        yield _brief_table(comparison, protocol, keys)
        yield signatures(comparison, protocol)
    if comparison.systems[1:]:
        yield f"* p < {LEVEL} in {the_test(comparison)}"
    yield from footnotes(comparison)
    yield from analyses(comparison)


def sortable_table(comparison: Comparison, protocol: str) -> Table:
    """Give one protocol's table with each p beside its score, so that rows can move."""

    def cell(system: ComparedSystem, key: str) -> str:
        score = with_interval(system.scores.protocols[protocol], key)
        return f"{score}, {p_text(system.p_values[protocol][key])}" if system.p_values else score

    keys = _keys(comparison)
    rows = _rows(comparison, protocol, keys, cell) + _quoted(comparison, protocol, keys)
    return Table(_header(comparison, protocol), rows)


def analyses(comparison: Comparison) -> Iterator[Block]:
    """Give breakdowns, several questions and worst rows, where there are any."""
    systems = comparison.systems
    keys = _keys(comparison)
    for kind, parts in systems[0].scores.breakdowns.items():
        rows = []
        for name in parts:
            for system in systems:
                part = system.scores.breakdowns[kind][name]
                figures = part_cells(system.scores, kind, name, keys)
                rows.append([name, marked(system), f"{part['rows']:,}", *figures])
        yield Table([f"{kind} (row)", "system", "rows", *labels(keys)], rows, 2)
    yield from parts_note(systems[0].scores)
    for system in systems:
        yield from several_blocks(system.scores, f"{marked(system)}: ")
        yield from worst_table(system.scores, f"{marked(system)}: ")


def the_test(comparison: Comparison) -> str:
    """Describe the test, and what it can and can't speak for."""
    first, *others = comparison.systems
    units = resampled_units(first.scores) or "1 row"
    has_seeds = any(system.scores.seeds for system in comparison.systems)
    spread = " and counts the spread between seeds" if has_seeds else ""
    text = f"a two-sided paired test against {first.name}, which resamples {units}{spread}."
    lone = [system.name for system in others if system.test_covers == "files"]
    if not lone:
        return text
    which = "it covers" if len(lone) == len(others) else f"for {', '.join(lone)} it covers"
    return (
        f"{text} With one seed on a side, {which} these two files and not the two methods: "
        "another seed of one model may differ as much."
    )


def marked(system: ComparedSystem) -> str:
    return system.name + marks(system.scores)


def footnotes(comparison: Comparison) -> Iterator[str]:
    systems = comparison.systems
    yield from (f"† {system.name}: {system.overlap}." for system in systems if system.overlap)
    yield from subset_note(systems[0].scores)
    yield from characters_note(systems[0].scores)
    yield from trivial_note(systems[0].scores)
    yield from (f"{s.name}: {residue_note(s.scores)}" for s in systems if s.scores.cleaned)
    if any(system.scores.seeds for system in systems):
        counts = ", ".join(f"{system.name} {len(system.scores.runs)}" for system in systems)
        yield f"± is the standard deviation between seeds, of which there are: {counts}."
    for source in dict.fromkeys(figure.source for figure in comparison.published):
        names = ", ".join(each.system for each in comparison.published if each.source == source)
        yield f"Quoted, not scored here: {names} ({source})."


def signatures(comparison: Comparison, protocol: str) -> str:
    """Give the first system's signature, and that of each other whose own differs."""
    first, *others = comparison.systems
    signature = first.scores.protocols[protocol].signature
    own = ((system.name, system.scores.protocols[protocol].signature) for system in others)
    return "\n".join([signature, *(f"{name}: {text}" for name, text in own if text != signature)])


def _with_p_below(comparison: Comparison, protocol: str) -> Table:
    def cell(system: ComparedSystem, key: str) -> str:
        return with_interval(system.scores.protocols[protocol], key)

    keys = _keys(comparison)
    rows = []
    for system, row in zip(
        comparison.systems, _rows(comparison, protocol, keys, cell), strict=True
    ):
        rows.append(row)
        if system.p_values:
            rows.append(["", *(p_text(system.p_values[protocol][key]) for key in keys)])
    return Table(_header(comparison, protocol), rows + _quoted(comparison, protocol, keys))


def _brief_table(comparison: Comparison, protocol: str, keys: list[str]) -> Table:
    def cell(system: ComparedSystem, key: str) -> str:
        differs = system.p_values and system.p_values[protocol][key] < LEVEL
        return shown(system.scores.protocols[protocol], key) + ("*" if differs else "")

    rows = _rows(comparison, protocol, keys, cell) + _quoted(comparison, protocol, keys)
    return Table(["System", *labels(keys)], rows)


def _header(comparison: Comparison, protocol: str) -> list[str]:
    scores = comparison.systems[0].scores
    unit = "paragraphs" if scores.holds_sets else "groups"
    return [
        f"{protocol} ({scores.protocols[protocol].groups:,} {unit})",
        *labels(_keys(comparison)),
    ]


def _keys(comparison: Comparison) -> list[str]:
    return [key for key, each in comparison.systems[0].scores.outputs.items() if each.compared]


def _rows(
    comparison: Comparison, protocol: str, keys: list[str], cell: CellText
) -> list[list[str]]:
    systems = comparison.systems
    columns = [[marked(system) for system in systems]]
    for key in keys:
        texts = [cell(system, key) for system in systems]
        values = [round(system.scores.protocols[protocol].means[key], 2) for system in systems]
        columns.append(with_best(texts, values, systems[0].scores.outputs[key].better))
    return [list(row) for row in zip(*columns, strict=True)]


def _quoted(comparison: Comparison, protocol: str, keys: list[str]) -> list[list[str]]:
    return [
        [f"{figure.system} (quoted)", *(number(figure.values().get(key)) for key in keys)]
        for figure in comparison.published
        if figure.protocol == protocol
    ]


def _differences(first: ComparedSystem, system: ComparedSystem) -> Iterator[Table]:
    rows = []
    for row in system.differences:
        lines = wrap(row.passage or "", _PASSAGE_WIDTH, break_on_hyphens=False)
        texts = [("" if at else "passage", line) for at, line in enumerate(lines)]
        texts += [("answer", row.answer)] if row.answer else []
        texts += [("reference", row.reference), (first.name, row.first)]
        rows += [["" if at else row.id, *pair, ""] for at, pair in enumerate(texts)]
        rows.append(["", system.name, row.prediction, f"{row.rouge_l:+.0f}"])
    if rows:
        yield Table(["largest differences", "from", "text", "ROUGE-L"], rows, 3)
