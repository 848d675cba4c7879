"""A system's scores as tables. Their rows and columns are those that the metrics declare."""

import math
from collections.abc import Iterable, Iterator, Mapping

from qgbench.base.errors import counted
from qgbench.data.recipes import WHOLE
from qgbench.metrics.registry import output
from qgbench.metrics.sets import TRIVIAL
from qgbench.reports.tables import Block, LowestFirst, Table
from qgbench.scoring.result import ProtocolScores, Scores
from qgbench.store.signature import SETS
from qgbench.text.language import language_of


def score_blocks(scores: Scores) -> Iterator[Block]:
    """Lay out all that `qgbench score` prints."""
    yield heading(scores)
    yield scores_table(scores)
    yield from footnotes(scores)
    yield from diagnostic_tables(scores)
    yield from gold_answerability(scores)
    yield from failures_table({"predictions": scores})
    yield from several_blocks(scores)
    for kind, parts in scores.breakdowns.items():
        rows = [
            [name, f"{part['rows']:,}", *part_cells(scores, kind, name, scores.outputs)]
            for name, part in parts.items()
        ]
        yield Table([f"{kind} (row){marks(scores)}", "rows", *labels(scores.outputs)], rows)
    yield from parts_note(scores)
    yield from worst_table(scores)
    yield "\n".join(protocol.signature for protocol in scores.protocols.values())


def heading(scores: Scores) -> str:
    """Say what was scored against, and how to read the figures."""
    if scores.data:
        what = scores.data if scores.split == WHOLE else f"{scores.data}, {scores.split} split"
    else:
        what = "Given references" if scores.signature.data == "references" else "No references"
    language = language_of(scores.signature.language)
    if not language.is_english:
        what += f", in {language.name}"
    sentences = [f"{what}, {counted(scores.rows, _unit(scores))}."]
    if scores.seeds:
        sentences.append(f"Mean ± standard deviation of {len(scores.seeds)} seeds.")
    if units := resampled_units(scores):
        sentences.append(f"Brackets hold 95% intervals, from resampling {units}.")
    return " ".join(sentences)


def _unit(scores: Scores) -> str:
    return "paragraph" if scores.holds_sets else "row"


def resampled_units(scores: Scores) -> str | None:
    """Say what the intervals resample, such as "44 articles", if there are any intervals."""
    resampled = next(iter(scores.protocols.values())).resampled
    return counted(resampled["count"], resampled["unit"]) if resampled else None


def scores_table(scores: Scores) -> Table:
    """Give every score, with a column for each protocol."""
    protocols = scores.protocols.values()
    rows = [
        [label, *(with_interval(protocol, key) for protocol in protocols)]
        for key, label in zip(scores.outputs, labels(scores.outputs), strict=True)
    ]
    if not scores.holds_sets:
        rows.append(["predictions used", *(f"{protocol.groups:,}" for protocol in protocols)])
    return Table(["protocol", *(name + marks(scores) for name in scores.protocols)], rows)


def marks(scores: Scores) -> str:
    """Give a † if the model may have seen these rows, and a ‡ if they are part of a split."""
    return (" †" if scores.overlap else "") + (" ‡" if scores.subset else "")


def footnotes(scores: Scores) -> Iterator[str]:
    """Explain the marks, and say what was stripped from the predictions."""
    if scores.overlap:
        yield f"† The model may have seen these rows: {scores.overlap}."
    yield from subset_note(scores)
    if scores.cleaned:
        yield residue_note(scores)
    yield from characters_note(scores)


def subset_note(scores: Scores) -> Iterator[str]:
    if subset := scores.subset:
        yield f"‡ Only a subset is scored: {subset.rows:,} of {subset.of:,} {_unit(scores)}s."


def characters_note(scores: Scores) -> Iterator[str]:
    if scores.signature.tokens == "char-fold":
        yield "Each character is a token, so these figures can't stand beside lmqg's, over words."


def trivial_note(scores: Scores) -> Iterator[str]:
    """Give the floor of QAAligned, which is high for any two pairs."""
    if "qa_aligned_trivial" in scores.outputs:
        floor = scores.protocols[SETS].means["qa_aligned_trivial"]
        yield f"The trivial pair '{TRIVIAL}' for every paragraph has a QAAligned F1 of {floor:.2f}."


def residue_note(scores: Scores) -> str:
    cleaned = counted(scores.cleaned, "row")
    return f"Cleaned {cleaned} of residue: {'; '.join(scores.residue)}. --as-written keeps it."


def diagnostic_tables(scores: Scores) -> Iterator[Table]:
    """Give the detail of answer inclusion and interrogative recall."""
    if rates := scores.answer_inclusion:
        rows = [
            ["predictions", f"{rates.complete:.1f}", f"{rates.partial:.1f}"],
            ["gold questions", f"{rates.gold_complete:.1f}", f"{rates.gold_partial:.1f}"],
        ]
        yield Table(["answer inclusion, %", "complete", "partial"], rows)
    if types := scores.interrogative_recall:
        recalls = ["-" if each.recall is None else f"{each.recall:.1f}" for each in types.values()]
        supports = [f"{each.support:,}" for each in types.values()]
        yield Table(["interrogative", *types], [["recall, %", *recalls], ["support", *supports]])


def gold_answerability(scores: Scores) -> Iterator[str]:
    if found := scores.answerability:
        figures = f"EM {found.gold_exact_match:.1f}, F1 {found.gold_f1:.1f}"
        yield f"The gold questions' answerability: {figures}."


def failures_table(systems: Mapping[str, Scores]) -> Iterator[Table]:
    """Set each system's rates of the known failures beside the gold questions'."""
    found = [scores.details.get("failures") for scores in systems.values()]
    if rates := list(filter(None, found)):
        columns = [*(each["predictions"] for each in rates), rates[0]["gold"]]
        rows = [[output(key).label, *(f"{c[key]:.1f}" for c in columns)] for key in columns[0]]
        yield Table(["failures, %", *systems, "gold questions"], rows)


def several_blocks(scores: Scores, prefix: str = "") -> Iterator[Block]:
    several = scores.several
    if not several:
        return
    figures = {f"best-of-n {output(key).label}": value for key, value in several.oracle.items()}
    figures["distinct-1"] = several.distinct_1
    figures["distinct-2"] = several.distinct_2
    figures["self-BLEU"] = several.self_bleu
    rows = [[name, f"{value:.2f}"] for name, value in figures.items()]
    yield Table([f"{prefix}{several.questions:.2f} questions per answer", "row"], rows)
    yield "The other figures are those of each answer's first question."


def part_cells(scores: Scores, kind: str, part: str, keys: Iterable[str]) -> Iterator[str]:
    """Write the scores of one part of a breakdown, each with its interval if it has one."""
    intervals = scores.breakdown_intervals.get(kind, {}).get(part, {})
    for key in keys:
        bounds = " [{:.2f}, {:.2f}]".format(*intervals[key]) if key in intervals else ""
        yield number(scores.breakdowns[kind][part][key]) + bounds


def parts_note(scores: Scores) -> Iterator[str]:
    if scores.breakdown_intervals:
        yield "A part's brackets hold its 95% interval, from resampling within that part."


def worst_table(scores: Scores, prefix: str = "") -> Iterator[Table]:
    if not scores.worst:
        return
    rows = [
        [row.id, row.answer or "", row.reference or "", row.prediction, f"{row.score:.2f}"]
        for row in scores.worst
    ]
    header = [f"{prefix}worst rows", "answer", "reference", "prediction"]
    yield Table([*header, output(scores.worst[0].metric).label], rows, 4)


def labels(keys: Iterable[str]) -> list[str]:
    """Give the scores' column headings."""
    outputs = map(output, keys)
    return [LowestFirst(each.label) if each.better == "lower" else each.label for each in outputs]


def shown(protocol: ProtocolScores, key: str) -> str:
    """Write a score, with the spread between its seeds if there are several."""
    mean = f"{protocol.means[key]:.2f}"
    return f"{mean} ± {protocol.std[key]:.2f}" if protocol.std else mean


def with_interval(protocol: ProtocolScores, key: str) -> str:
    """Write a score as `shown` does, and then its interval if it has one."""
    if not protocol.intervals:
        return shown(protocol, key)
    low, high = protocol.intervals[key]
    return f"{shown(protocol, key)} [{low:.2f}, {high:.2f}]"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def number(value: float | None) -> str:
    """Write a figure, or a dash where there is none, as for a part with no rated row."""
    return "-" if value is None or math.isnan(value) else f"{value:.2f}"
