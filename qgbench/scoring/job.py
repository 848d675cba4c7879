"""The steps that `score`, `compare` and the leaderboard share: read, join and measure."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError, counted
from qgbench.io.table import TableLike
from qgbench.scoring.breakdowns import breakdown, divide, resample_parts, worst_rows
from qgbench.scoring.by_reference import without_copies
from qgbench.scoring.checks import check
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold
from qgbench.scoring.gold_rule import choose_gold
from qgbench.scoring.join import join
from qgbench.scoring.overlap import SQUAD, TrainingData, corpus_holding
from qgbench.scoring.predictions import Predictions, read_several
from qgbench.scoring.protocols import choose_protocols
from qgbench.scoring.request import Request
from qgbench.scoring.result import Scores, Seed
from qgbench.scoring.scorer import Scorer
from qgbench.scoring.seeds import members, require_one_system
from qgbench.scoring.several import measure_several
from qgbench.scoring.wording import Questions, clean_predictions, settle_forms, strip_references

Files = Mapping[str, Predictions]  # a system's, by the names of its seeds


@dataclass(frozen=True)
class JoinedSystem:
    """A system's questions beside the gold rows, cleaned and checked."""

    gold: Gold
    seeds: dict[str, Questions]
    warnings: dict[str, list[str]]  # by seed

    @property
    def first(self) -> Questions:
        return next(iter(self.seeds.values()))


@dataclass(frozen=True)
class MeasuredSystem:
    """A system's scores, and each seed's rows for whatever shows single questions."""

    scores: Scores
    seeds: dict[str, Evaluation]

    @property
    def first(self) -> Evaluation:
        return next(iter(self.seeds.values()))


def read_systems(
    systems: Sequence[TableLike], request: Request, vouched: bool, sets: bool | None = False
) -> list[Files]:
    """Read each system's seeds. With `vouched`, the user has said which files belong together.

    `sets` says whether they are sets of pairs. With None, the files do.
    """
    groups = [members(system) for system in systems]
    given = [seed for group in groups for seed in group.values()]
    folders = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
    request.source = without_copies(listed(request.source), folders)
    own_field = request.reference_field if request.references is None else None
    files = iter(read_several(given, request.field, own_field, sets))
    read: list[Files] = [{name: next(files) for name in group} for group in groups]
    for seeds in read:
        require_one_system(seeds, vouched or request.allows("seeds"))
    return read


def are_sets(systems: Sequence[Files]) -> bool:
    return any(file.holds_sets for seeds in systems for file in seeds.values())


def find_gold(systems: Sequence[Files], request: Request, needs_references: bool = True) -> Gold:
    """Choose the gold rows for all of these systems."""
    files = [file for seeds in systems for file in seeds.values()]
    return choose_gold(files, request, needs_references)


def join_systems(systems: Sequence[Files], gold: Gold, request: Request) -> list[JoinedSystem]:
    """Pair every system's questions with the same gold rows, in the same form."""
    files = [file for seeds in systems for file in seeds.values()]
    joined = [join(file, gold, request.subset) for file in files]
    for file, other in zip(files, joined, strict=True):
        if other.rows != joined[0].rows:
            raise QGBenchError(
                f"{file.origin} and {files[0].origin} predict different rows ({len(other.rows):,} "
                f"and {len(joined[0].rows):,}). Their scores need the same rows from both."
            )
    gold = replace(gold.select(joined[0].rows), as_written=not request.strip_residue)
    gold, stripped = strip_references(gold)
    if stripped:
        note = f"Residue was stripped from {counted(stripped, 'reference')}."
        gold = replace(gold, notes=(*gold.notes, note), references_stripped=True)
    sides = [clean_predictions(*pair, gold) for pair in zip(files, joined, strict=True)]
    gold = settle_forms(gold, sides, request.tokenize)

    remaining = iter(sides)
    results = []
    for files_by_name in systems:
        seeds = {name: next(remaining) for name in files_by_name}
        warnings = {name: check(questions, gold, request) for name, questions in seeds.items()}
        results.append(JoinedSystem(gold, seeds, warnings))
    return results


def measure(
    system: JoinedSystem, request: Request, scorer: Scorer, resample: bool
) -> MeasuredSystem:
    """Score each of a system's seeds. With `resample`, its scores have intervals and tests."""
    gold = system.gold
    protocols = choose_protocols(listed(request.protocols), gold)
    parts = {kind: divide(gold, kind) for kind in listed(request.by)}
    metrics = scorer.metrics(gold)
    evaluations = {}
    seeds = {}
    for name, questions in system.seeds.items():
        evaluation = Evaluation(gold, questions.texts, metrics, protocols, questions.normal_form)
        evaluations[name] = evaluation
        overlap = overlap_of(questions.file, gold, request)
        unchecked = [] if overlap else unchecked_overlap(gold, request)
        seeds[name] = replace(
            _seed(evaluation, questions, resample),
            breakdowns={kind: breakdown(evaluation, each) for kind, each in parts.items()},
            part_resamples={kind: resample_parts(evaluation, each) for kind, each in parts.items()},
            overlap=overlap,
            warnings=(*_about_the_data(evaluation, scorer), *system.warnings[name], *unchecked),
        )
    scores = Scores.of(seeds)
    if request.worst > 0:
        worst = worst_rows(list(evaluations.values()), request.worst, scorer.main_key(gold))
        scores = replace(scores, worst=worst)
    if len({tuple(questions.texts) for questions in system.seeds.values()}) < len(seeds):
        note = "Some of the seeds have the very same predictions. If one is a copy, leave it out."
        scores = replace(scores, notes=(note,))
    return MeasuredSystem(scores, evaluations)


def _seed(evaluation: Evaluation, questions: Questions, resample: bool) -> Seed:
    protocols = evaluation.protocols
    signature = evaluation.signature()
    if questions.cleaned or evaluation.gold.references_stripped:
        signature = replace(signature, residue="stripped")
    details = evaluation.details()
    if any(questions.further):
        details["several"] = measure_several(evaluation, questions.further)
    return Seed(
        signature=signature,
        rows=len(questions.texts),
        groups={name: len(evaluation.counts[name][0]) for name in protocols},
        values={name: evaluation.scores(name) for name in protocols},
        outputs=evaluation.outputs,
        resamples={name: evaluation.resamples(name) for name in protocols} if resample else {},
        details=details,
        cleaned=questions.cleaned,
        residue=questions.residue,
    )


def overlap_of(file: Predictions, gold: Gold, request: Request) -> str | None:
    """Say how the model behind a file may have seen the gold rows, if it may have."""
    maker = file.maker
    if maker and maker.overlap:
        return maker.overlap
    weights = request.initial_weights or (maker.initial_weights if maker else None)
    if request.training_data:
        return TrainingData(listed(request.source)).overlap(gold, request.training_data, weights)
    # What a run only names isn't worth a download.
    return TrainingData(None).overlap(gold, maker.training_data if maker else None, weights)


def unchecked_overlap(gold: Gold, request: Request) -> list[str]:
    """Say where the lack of a mark means only that nothing could be compared."""
    warnings = []
    training = str(request.training_data or "")
    if training and not TrainingData(listed(request.source)).find(training):
        warnings.append(f"'{training}' isn't a data set here, so its overlap wasn't checked.")
    elif training and not gold.column("paragraph"):
        warnings.append("The references have no passages, so their overlap wasn't checked.")
    if request.initial_weights and not gold.standard:
        warnings.append("What initial weights have seen is known only of the bundled data sets.")
    return warnings


def _about_the_data(evaluation: Evaluation, scorer: Scorer) -> list[str]:
    gold = evaluation.gold
    warnings = [gold.difference] if gold.difference else []
    warnings += [*gold.notes, *scorer.left_out(gold), *evaluation.warnings()]
    uses_a_reader = {"answerability_f1", "qa_consistency"} & evaluation.outputs.keys()
    return warnings + (reader_has_seen(gold) if uses_a_reader else [])


def reader_has_seen(gold: Gold) -> list[str]:
    """Warn if the readers behind a metric were trained on these rows."""
    if corpus_holding(gold.data, gold.split) != SQUAD:
        return []
    return [
        "These rows come from SQuAD's train set. A reader that was trained on SQuAD, as the "
        "default one was, has seen their paragraphs, gold questions and answers."
    ]
