"""Several systems' scores as tables, with the best of each column marked."""

from collections.abc import Iterator

from qgbench.reports.score_tables import (
    gold_answerability,
    heading,
    labels,
    several_blocks,
    shown,
    with_interval,
    worst_table,
)
from qgbench.reports.tables import Block, Table, with_best
from qgbench.scoring.result import ComparedSystem, Comparison


def comparison_table(comparison: Comparison, name: str, p_below: bool = True) -> Table:
    """Of one protocol. A table that can be sorted needs each p beside its score."""
    keys, systems = _keys(comparison, name), comparison.systems
    cells = {key: [with_interval(s.scores.protocols[name], key) for s in systems] for key in keys}
    tests = [[_p_text(s.p_values[name][key]) for key in keys if s.p_values] for s in systems]
    for at, key in enumerate(keys if not p_below else ()):
        cells[key] = [
            ", ".join([c, *p[at : at + 1]]) for c, p in zip(cells[key], tests, strict=True)
        ]
    rows = []
    for row, p in zip(_rows(comparison, name, cells), tests, strict=True):
        rows += [row, *[["", *p]] * bool(p and p_below)]
    groups = systems[0].scores.protocols[name].groups
    return Table(
        [f"{name} ({groups:,} groups)", *labels(keys)], rows + _quoted(comparison, name, keys)
    )


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    first, *others = comparison.systems
    yield heading(first.scores)
    yield from (comparison_table(comparison, name) for name in first.scores.protocols)
    yield f"p is from {the_test(comparison)}."
    yield from footnotes(comparison)
    yield from gold_answerability(first.scores)
    yield from analyses(comparison)
    for system in others:
        rows = []
        for row in system.differences:
            rows += [[row.id, "reference", row.reference, ""], ["", first.name, row.first, ""]]
            rows.append(["", system.name, row.prediction, f"{row.rouge_l:+.0f}"])
        if rows:
            yield Table(["largest differences", "from", "question", "ROUGE-L"], rows, 3)
    yield "\n".join(protocol.signature for protocol in first.scores.protocols.values())


def brief_blocks(comparison: Comparison) -> Iterator[Block]:
    """A line per system, as a paper has it."""
    systems, outputs = comparison.systems, comparison._measured[0].first.outputs
    for name, protocol in systems[0].scores.protocols.items():
        keys = [key for key in _keys(comparison, name) if outputs[key].better]
        cells = {key: [shown(s.scores.protocols[name], key) for s in systems] for key in keys}
        for key, column in cells.items():
            for at, system in enumerate(systems[1:], 1):
                column[at] += "*" * (system.p_values[name][key] < 0.05)
        yield Table(
            ["System", *labels(keys)],
            _rows(comparison, name, cells) + _quoted(comparison, name, keys),
        )
        yield protocol.signature
    yield f"* p < 0.05 in {the_test(comparison)}."
    yield from footnotes(comparison)
    yield from analyses(comparison)


def analyses(comparison: Comparison) -> Iterator[Block]:
    """Breakdowns, several questions and worst rows, where there are any."""
    systems, keys = (
        comparison.systems,
        _keys(comparison, next(iter(comparison.systems[0].scores.protocols))),
    )
    for kind, parts in systems[0].scores.breakdowns.items():
        rows = [
            [
                label,
                s.name,
                f"{part['rows']:,}",
                *(f"{s.scores.breakdowns[kind][label][k]:.2f}" for k in keys),
            ]
            for label, part in parts.items()
            for s in systems
        ]
        yield Table([f"{kind} (row)", "system", "rows", *labels(keys)], rows, 2)
    for system in systems:
        yield from several_blocks(system.scores, f"{system.name}: ")
        yield from worst_table(system.scores, f"{system.name}: ")


def the_test(comparison: Comparison) -> str:
    has_seeds = any(system.scores.seeds for system in comparison.systems)
    kind = "t-test over seeds and resampled rows" if has_seeds else "paired bootstrap test"
    return f"a two-sided {kind} against {comparison.systems[0].name}"


def marked(system: ComparedSystem) -> str:
    return system.name + " †" * bool(system.overlap)


def footnotes(comparison: Comparison) -> Iterator[str]:
    systems = comparison.systems
    yield from (f"† {system.name}: {system.overlap}." for system in systems if system.overlap)
    if any(system.scores.seeds for system in systems):
        counts = ", ".join(f"{s.name} {len(s.scores.seeds or [0])}" for s in systems)
        yield f"± is the standard deviation between seeds, of which there are: {counts}."
    for source in dict.fromkeys(figure.source for figure in comparison.published):
        names = ", ".join(each.system for each in comparison.published if each.source == source)
        yield f"Quoted, not scored here: {names} ({source})."


def _keys(comparison: Comparison, name: str) -> list[str]:
    outputs = comparison._measured[0].first.outputs
    return [k for k in comparison.systems[0].scores.protocols[name].values() if outputs[k].compared]


def _rows(comparison: Comparison, name: str, cells: dict[str, list[str]]) -> list[list[str]]:
    outputs, columns = comparison._measured[0].first.outputs, []
    for key, texts in cells.items():
        sign = {"higher": 1, "lower": -1, None: 0}[outputs[key].better]
        values = [
            sign * round(s.scores.protocols[name].values()[key], 2) for s in comparison.systems
        ]
        columns.append(with_best(texts, values))
    return [list(row) for row in zip(map(marked, comparison.systems), *columns, strict=True)]


def _quoted(comparison: Comparison, name: str, keys: list[str]) -> list[list[str]]:
    return [
        [f"{each.system} (quoted)", *(f"{v:.2f}" if v else "-" for v in map(vars(each).get, keys))]
        for each in comparison.published
        if each.protocol == name
    ]


def _p_text(p: float) -> str:
    """The resamples can't tell apart any smaller ones."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
