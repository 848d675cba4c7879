"""A system's scores as tables. Their rows and columns are those that the metrics declare."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import mean, stdev

from qgbench.base.errors import counted
from qgbench.metrics.registry import output
from qgbench.reports.tables import Block, Table
from qgbench.scoring.result import ProtocolScores, Scores


def labels(keys: Iterable[str]) -> list[str]:
    return [output(key).label for key in keys]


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
    if types := scores.interrogative_recall:
        recalls = ("-" if t.recall is None else f"{t.recall:.1f}" for t in types.values())
        rows = [["recall, %", *recalls], ["support", *(f"{t.support:,}" for t in types.values())]]
        yield Table(["interrogative", *types], rows)
    yield from several_blocks(scores)
    for kind, parts in scores.breakdowns.items():
        rows = [[k, f"{v['rows']:,}", *(f"{v[key]:.2f}" for key in keys)] for k, v in parts.items()]
        yield Table([f"{kind} (row)", "rows", *labels(keys)], rows)
    yield from worst_table(scores)
    yield "\n".join(protocol.signature for protocol in protocols)


def several_blocks(scores: Scores, prefix: str = "") -> Iterator[Block]:
    if found := scores.several:
        rows = [[f"best-of-n {output(k).label}", f"{v:.2f}"] for k, v in found.oracle.items()]
        varied = {"distinct-1": found.distinct_1, "distinct-2": found.distinct_2}
        rows += [[k, f"{v:.2f}"] for k, v in (varied | {"self-BLEU": found.self_bleu}).items()]
        yield Table([f"{prefix}{found.questions:.2f} questions per answer", "row"], rows)
        yield "The other figures are those of each answer's first question."


def worst_table(scores: Scores, prefix: str = "") -> Iterator[Block]:
    if worst := scores.worst:
        rows = [
            [w.id, w.answer or "", w.reference or "", w.prediction, f"{w.score:.2f}"] for w in worst
        ]
        header = [f"{prefix}worst rows", "answer", "reference", "prediction"]
        yield Table([*header, *labels([worst[0].metric])], rows, 4)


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
    what = what if scores.interrogative_recall else "No references"
    seeds = f" Mean ± standard deviation of {len(scores.seeds)} seeds." if scores.seeds else ""
    intervals = any(protocol.intervals for protocol in scores.protocols.values())
    brackets = " Brackets hold 95% intervals." * intervals
    return f"{what}, {counted(scores.rows, 'row')}.{seeds}{brackets}"


def shown(protocol: ProtocolScores, key: str) -> str:
    return f"{protocol.values()[key]:.2f}" + (f" ± {protocol.std[key]:.2f}" if protocol.std else "")


def with_interval(protocol: ProtocolScores, key: str) -> str:
    bounds = " [{:.2f}, {:.2f}]".format(*protocol.intervals[key]) if protocol.intervals else ""
    return shown(protocol, key) + bounds
