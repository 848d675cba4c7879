"""Scores and comparisons as tables."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean, stdev

from qgbench.errors import counted
from qgbench.reports.tables import Block, Table
from qgbench.scoring.result import Comparison, ProtocolScores, Scores

LABELS = {
    "bleu1": "BLEU-1", "bleu2": "BLEU-2", "bleu3": "BLEU-3", "bleu4": "BLEU-4",
    "meteor": "METEOR", "rouge_l": "ROUGE-L", "sacrebleu": "sacrebleu",
    "rouge_score": "rouge-score", "length_ratio": "length ratio",
}  # fmt: skip


def score_blocks(scores: Scores) -> Iterator[Block]:
    protocols = list(scores.protocols.values())
    yield heading(scores)
    rows = [
        [LABELS[key], *(with_interval(p, key) for p in protocols)] for key in _keys(protocols[0])
    ]
    rows.append(["predictions used", *(f"{protocol.groups:,}" for protocol in protocols)])
    yield Table(["protocol", *scores.protocols], rows)
    if rates := scores.answer_inclusion:
        yield Table(
            ["answer inclusion, %", "complete", "partial"],
            [
                ["predictions", f"{rates.complete:.1f}", f"{rates.partial:.1f}"],
                ["gold questions", f"{rates.gold_complete:.1f}", f"{rates.gold_partial:.1f}"],
            ],
        )
    yield from answerability_table({"predictions": scores})
    types = scores.interrogative_recall
    yield Table(
        ["interrogative", *types],
        [
            [
                "recall, %",
                *("-" if t.recall is None else f"{t.recall:.1f}" for t in types.values()),
            ],
            ["support", *(f"{t.support:,}" for t in types.values())],
        ],
    )
    for kind, parts in scores.breakdowns.items():
        keys = _keys(protocols[0])
        rows = [[k, f"{v['rows']:,}", *(f"{v[key]:.2f}" for key in keys)] for k, v in parts.items()]
        yield Table([f"{kind} (row)", "rows", *(LABELS[key] for key in keys)], rows)
    yield "\n".join(protocol.signature for protocol in protocols)


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    systems = comparison.systems
    first = systems[0]
    yield heading(first.scores)
    for name, protocol in first.scores.protocols.items():
        keys = compared_keys(protocol)
        rows = []
        for system in systems:
            rows.append(
                [system.name, *(with_interval(system.scores.protocols[name], k) for k in keys)]
            )
            if system.p_values:
                rows.append(["", *(p_text(system.p_values[name][key]) for key in keys)])
        yield Table([f"{name} ({protocol.groups:,} groups)", *(LABELS[key] for key in keys)], rows)
    yield f"p is from a two-sided paired bootstrap test against {first.name}."
    yield from answerability_table({system.name: system.scores for system in systems})
    for system in systems[1:]:
        rows = []
        for row in system.differences:
            rows.append([row.id, "reference", row.reference, ""])
            rows.append(["", first.name, row.first, ""])
            rows.append(["", system.name, row.prediction, f"{row.rouge_l:+.0f}"])
        if rows:
            yield Table(["largest differences", "from", "question", "ROUGE-L"], rows, 3)
    yield "\n".join(protocol.signature for protocol in first.scores.protocols.values())


def brief_blocks(comparison: Comparison) -> Iterator[Block]:
    """A line per system, as a paper has it."""
    first = comparison.systems[0]
    for name, protocol in first.scores.protocols.items():
        keys, rows = [key for key in compared_keys(protocol) if key != "length_ratio"], []
        for system in comparison.systems:
            scores, p = system.scores.protocols[name], system.p_values.get(name, {})
            cells = (f"{getattr(scores, k):.2f}" + "*" * (p.get(k, 1) < 0.05) for k in keys)
            rows.append([system.name, *cells])
        yield Table(["System", *(LABELS[key] for key in keys)], rows)
        yield protocol.signature
    yield f"* p < 0.05 in a two-sided paired bootstrap test against {first.name}."


def p_text(p: float) -> str:
    """The resamples can't tell apart any smaller ones."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def answerability_table(systems: Mapping[str, Scores]) -> Iterator[Table]:
    found = {name: s.answerability for name, s in systems.items() if s.answerability}
    if found:
        gold = next(iter(found.values()))
        rows = [[name, f"{a.exact_match:.1f}", f"{a.f1:.1f}"] for name, a in found.items()]
        rows.append(["gold questions", f"{gold.gold_exact_match:.1f}", f"{gold.gold_f1:.1f}"])
        yield Table(["answerability", "EM", "F1"], rows)


def across_seeds(runs: Sequence[Scores]) -> dict[str, dict[str, dict[str, float]]]:
    """The mean and the sample standard deviation, by protocol and metric."""
    summary: dict[str, dict[str, dict[str, float]]] = {}
    for name, protocol in runs[0].protocols.items():
        values = {k: [getattr(run.protocols[name], k) for run in runs] for k in _keys(protocol)}
        summary[name] = {key: {"mean": mean(v), "std": stdev(v)} for key, v in values.items()}
    return summary


def seeds_table(summary: Mapping[str, dict[str, dict[str, float]]], seeds: int) -> Table:
    rows = [
        [LABELS[key], *(f"{p[key]['mean']:.2f} ± {p[key]['std']:.2f}" for p in summary.values())]
        for key in next(iter(summary.values()))
    ]
    return Table([f"mean ± sd of {seeds} seeds", *summary], rows)


def heading(scores: Scores) -> str:
    what = f"{scores.data}, {scores.split} split" if scores.data else "Given references"
    intervals = any(protocol.intervals for protocol in scores.protocols.values())
    return f"{what}, {counted(scores.rows, 'row')}." + " Brackets hold 95% intervals." * intervals


def _keys(protocol: ProtocolScores) -> list[str]:
    return [key for key in LABELS if getattr(protocol, key) is not None]


def compared_keys(protocol: ProtocolScores) -> list[str]:
    return [key for key in _keys(protocol) if key not in ("bleu1", "bleu2", "bleu3")]


def with_interval(protocol: ProtocolScores, key: str) -> str:
    value = f"{getattr(protocol, key):.2f}"
    if not protocol.intervals:
        return value
    low, high = protocol.intervals[key]
    return f"{value} [{low:.2f}, {high:.2f}]"
