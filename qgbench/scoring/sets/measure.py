"""Systems' sets as the usual `Scores`, with the usual signature, intervals and tests."""

from collections.abc import Sequence
from dataclasses import replace

from qgbench.base.errors import QGBenchError
from qgbench.metrics import sets as metrics
from qgbench.metrics.metric import Array
from qgbench.metrics.qa_consistency import QAConsistency
from qgbench.metrics.sets import SetMetric
from qgbench.scoring.evaluation import SCORER_VERSION
from qgbench.scoring.gold import Gold
from qgbench.scoring.job import Files, overlap_of, reader_has_seen, unchecked_overlap
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.request import Request
from qgbench.scoring.result import Scores, Seed
from qgbench.scoring.scorer import Scorer
from qgbench.scoring.sets.join import JoinedSets, by_paragraph, join
from qgbench.scoring.sets.pairs import read_pairs
from qgbench.scoring.sets.paragraphs import Paragraphs, choose_paragraphs
from qgbench.scoring.significance import Blocks
from qgbench.store.resamples import Resamples
from qgbench.store.signature import SETS, Signature
from qgbench.text.forms import has_lost_case


def score_sets(
    systems: Sequence[Files], request: Request, scorer: Scorer, resample: bool
) -> list[Scores]:
    """Score every seed of every system on the same paragraphs."""
    gold, joined = join_sets(systems, request)
    seeds = iter(measure_sets(gold, joined, request, scorer, resample))
    return [Scores.of({name: next(seeds) for name in files}) for files in systems]


def join_sets(
    systems: Sequence[Files], request: Request, whole: Paragraphs | None = None
) -> tuple[Gold, list[JoinedSets]]:
    """Give the paragraphs that are scored, and each file's pairs for them."""
    files = [file for seeds in systems for file in seeds.values()]
    rows = [read_pairs(file.table) for file in files]
    for file, own in zip(files, rows, strict=True):
        if not any(pair.question and pair.answer for row in own for pair in row.pairs):
            raise QGBenchError(
                f"{file.origin} has no pair. Give a table with context, question and answer, or "
                "lines such as 'question: Q, answer: A | question: …'."
            )
    makers = [file.maker for file in files if file.maker and file.maker.sets]
    whole = whole or choose_paragraphs(rows, makers[0] if makers else None, request)
    found = [by_paragraph(*each, whole, request) for each in zip(files, rows, strict=True)]

    size = request.sample
    if size is None:
        size = next((maker.sample for maker in makers if maker.sample), None)
    places = list(range(len(whole.pairs))) if size is None else whole.sample(size)
    if request.subset:
        places = [at for at in places if any(at in each for each in found)]
    if not places:
        raise QGBenchError("No paragraph of the sample has a pair. Leave out --sample.")
    for file, pairs in zip(files, found, strict=True):
        _require_its_paragraphs(file, whole.gold, pairs.keys() >= set(places))
    part = whole.select(places)
    joined = [
        join(file, [own.get(at, []) for at in places], part, request)
        for file, own in zip(files, found, strict=True)
    ]
    return part.gold, joined


def _require_its_paragraphs(file: Predictions, gold: Gold, has_all: bool) -> None:
    """Refuse to score an entry as 0 on paragraphs that it was never given."""
    maker = file.maker
    if maker and maker.sets and not (has_all and maker.fingerprint == gold.fingerprint):
        raise QGBenchError(
            f"{file.origin} was made for other paragraphs: {maker.sample or 'all'} of the "
            f"{maker.split} split of {maker.data}, with the fingerprint {maker.fingerprint}. "
            "Check --data, --split and --sample."
        )


def measure_sets(
    gold: Gold, joined: Sequence[JoinedSets], request: Request, scorer: Scorer, resample: bool
) -> list[Seed]:
    """Measure each file. With `resample`, its scores have intervals and tests."""
    sides = [[pair.question for each in file.sets for pair in each.pairs] for file in joined]
    sides.append([pair.question for each in joined[0].sets for pair in each.gold])
    lost_case = request.strip_residue and any(map(has_lost_case, sides))
    chosen, notes = _choose_metrics(gold, scorer, lost_case)
    if not gold.has_references and request.text is None:
        notes.append("Only paragraphs that have a pair count as the text. Give all with --text.")
    signature = Signature(
        data=gold.data or ("references" if gold.has_references else "passages"),
        nonstandard=bool(gold.difference),
        fingerprint=gold.fingerprint,
        split=gold.split,
        subset=gold.subset,
        protocol=SETS,
        language=gold.language.code,
        tokens=gold.language.tokens_name,
        lower_cased=lost_case and any(isinstance(each, metrics.QAAligned) for each in chosen),
        residue=None if request.strip_residue else "kept",
        scorer=SCORER_VERSION,
        metrics=tuple(filter(None, (metric.signature() for metric in chosen))),
    )
    size = len(gold.ids)
    blocks = Blocks.of(gold, range(size))
    seeds = []
    for each in joined:
        counts = [metric.count(each.sets) for metric in chosen]
        whole = _formulas(chosen, [own.sum(0) for own in counts])
        without = _formulas(chosen, list(map(blocks.sums_without_each, counts)))
        shifts = {key: (without[key] - whole[key]).tolist() for key in whole}
        overlap = overlap_of(each.file, gold, request)
        unchecked = [] if overlap else unchecked_overlap(gold, request)
        seed = Seed(
            signature=replace(signature, residue="stripped") if each.cleaned else signature,
            rows=size,
            groups={SETS: size},
            values={SETS: {key: float(value) for key, value in whole.items()}},
            outputs={key: metrics.OUTPUTS[key] for key in whole},
            resamples={SETS: Resamples(blocks.unit, blocks.units, shifts)} if resample else {},
            cleaned=each.cleaned,
            residue=each.residue,
            overlap=overlap,
            warnings=(*notes, *each.warnings, *unchecked),
        )
        seeds.append(seed)
    return seeds


def _formulas(chosen: Sequence[SetMetric], sums: Sequence[Array]) -> dict[str, Array]:
    scores: dict[str, Array] = {}
    for metric, own in zip(chosen, sums, strict=True):
        scores |= metric.formula(own)
    return scores


def _choose_metrics(
    gold: Gold, scorer: Scorer, lost_case: bool
) -> tuple[list[SetMetric], list[str]]:
    """Give the metrics, with notes. Those that need no model are always among them."""
    named = set(scorer.named)
    aligns = bool(named & {"qa-aligned", "bertscore"})
    if aligns and not gold.has_references:
        raise QGBenchError("qa-aligned needs gold pairs. Give --data or --references.")
    if "qa-consistency" in named and not gold.paragraphs:
        raise QGBenchError("qa-consistency needs the paragraphs. Give references with a context.")
    aligns |= gold.has_references and (not named or "all" in named)
    reads = bool(named & {"qa-consistency", "all"}) or not (named or gold.has_references)

    chosen: list[SetMetric] = []
    notes = [*filter(None, [gold.difference]), *gold.notes]
    if aligns:
        chosen.append(metrics.QAAligned(scorer.make(metrics.LmqgBertScore, gold), lost_case))
    if gold.has_references:
        chosen.append(metrics.AnswersFound())
    if reads and not gold.language.is_english:
        notes.append(f"Left out, for want of a form for {gold.language.name}: qa-consistency.")
    elif reads and gold.paragraphs:
        chosen.append(metrics.Consistency(scorer.make(QAConsistency, gold)))
        notes += reader_has_seen(gold)
    chosen.append(metrics.Distinct())
    if gold.paragraphs:
        chosen.append(metrics.Coverage(gold.language))
    return chosen, notes
