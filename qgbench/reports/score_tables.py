"""Scores and comparisons as tables. Their rows and columns are those that the metrics declare."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import mean, stdev

from qgbench.base.errors import counted
from qgbench.metrics.registry import outputs
from qgbench.reports.tables import Block, Table
from qgbench.scoring.result import ComparedSystem, Comparison, ProtocolScores, Scores


def labels(keys: Iterable[str]) -> list[str]:
    return [outputs()[key].label for key in keys]


def score_blocks(scores: Scores) -> Iterator[Block]:
    protocols = list(scores.protocols.values())
    keys = list(protocols[0].values())
    yield heading(scores)
    rows = [[*labels([key]), *(with_interval(p, key) for p in protocols)] for key in keys]
    rows.append(["predictions used", *(f"{protocol.groups:,}" for protocol in protocols)])
    yield Table(["protocol", *scores.protocols], rows)
    if rates := scores.answer_inclusion:
        cells = [f"{rate:.1f}" for rate in vars(rates).values()]
        rows = [["predictions", *cells[:2]], ["gold questions", *cells[2:]]]
        yield Table(["answer inclusion, %", "complete", "partial"], rows)
    yield from gold_answerability(scores)
    types = scores.interrogative_recall
    recalls = ("-" if t.recall is None else f"{t.recall:.1f}" for t in types.values())
    rows = [["recall, %", *recalls], ["support", *(f"{t.support:,}" for t in types.values())]]
    yield Table(["interrogative", *types], rows)
    for kind, parts in scores.breakdowns.items():
        rows = [[k, f"{v['rows']:,}", *(f"{v[key]:.2f}" for key in keys)] for k, v in parts.items()]
        yield Table([f"{kind} (row)", "rows", *labels(keys)], rows)
    yield "\n".join(protocol.signature for protocol in protocols)


def comparison_table(comparison: Comparison, name: str, p_below: bool = True) -> Table:
    """Of one protocol. A table that can be sorted needs each p beside its score."""
    protocol = comparison.systems[0].scores.protocols[name]
    keys, rows = [key for key in protocol.values() if outputs()[key].compared], []
    for system in comparison.systems:
        cells = [with_interval(system.scores.protocols[name], key) for key in keys]
        tests = [_p_text(system.p_values[name][key]) for key in keys if system.p_values]
        if tests and not p_below:
            cells, tests = list(map(", ".join, zip(cells, tests, strict=True))), []
        rows += [[marked(system), *cells], *[["", *tests]] * bool(tests)]
    return Table([f"{name} ({protocol.groups:,} groups)", *labels(keys)], rows)


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    first, *others = comparison.systems
    yield heading(first.scores)
    yield from (comparison_table(comparison, name) for name in first.scores.protocols)
    yield f"p is from a two-sided paired bootstrap test against {first.name}."
    yield from overlaps(comparison)
    yield from gold_answerability(first.scores)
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
    first = comparison.systems[0]
    for name, protocol in first.scores.protocols.items():
        keys, rows = (
            [k for k in protocol.values() if outputs()[k].compared and outputs()[k].better],
            [],
        )
        for system in comparison.systems:
            values, p = system.scores.protocols[name].values(), system.p_values.get(name, {})
            rows.append(
                [marked(system), *(f"{values[k]:.2f}" + "*" * (p.get(k, 1) < 0.05) for k in keys)]
            )
        yield Table(["System", *labels(keys)], rows)
        yield protocol.signature
    yield f"* p < 0.05 in a two-sided paired bootstrap test against {first.name}."
    yield from overlaps(comparison)


def marked(system: ComparedSystem) -> str:
    return system.name + " †" * bool(system.overlap)


def overlaps(comparison: Comparison) -> Iterator[str]:
    return (
        f"† {system.name}: {system.overlap}." for system in comparison.systems if system.overlap
    )


def _p_text(p: float) -> str:
    """The resamples can't tell apart any smaller ones."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def gold_answerability(scores: Scores) -> Iterator[str]:
    if found := scores.answerability:
        exact, f1 = found.gold_exact_match, found.gold_f1
        yield f"The gold questions' answerability: EM {exact:.1f}, F1 {f1:.1f}."


def across_seeds(runs: Sequence[Scores]) -> dict[str, dict[str, dict[str, float]]]:
    """The mean and the sample standard deviation, by protocol and metric."""
    summary: dict[str, dict[str, dict[str, float]]] = {}
    for name, protocol in runs[0].protocols.items():
        values = {k: [run.protocols[name].values()[k] for run in runs] for k in protocol.values()}
        summary[name] = {key: {"mean": mean(v), "std": stdev(v)} for key, v in values.items()}
    return summary


def seeds_table(summary: Mapping[str, dict[str, dict[str, float]]], seeds: int) -> Table:
    rows = [
        [*labels([key]), *("{mean:.2f} ± {std:.2f}".format(**p[key]) for p in summary.values())]
        for key in next(iter(summary.values()))
    ]
    return Table([f"mean ± sd of {seeds} seeds", *summary], rows)


def heading(scores: Scores) -> str:
    what = f"{scores.data}, {scores.split} split" if scores.data else "Given references"
    intervals = any(protocol.intervals for protocol in scores.protocols.values())
    return f"{what}, {counted(scores.rows, 'row')}." + " Brackets hold 95% intervals." * intervals


def with_interval(protocol: ProtocolScores, key: str) -> str:
    bounds = " [{:.2f}, {:.2f}]".format(*protocol.intervals[key]) if protocol.intervals else ""
    return f"{protocol.values()[key]:.2f}{bounds}"
