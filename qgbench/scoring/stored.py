"""Figures that were stored with an entry or a run, as seeds of the one result model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import build
from qgbench.metrics import registry
from qgbench.metrics.inclusion import AnswerInclusion
from qgbench.metrics.interrogatives import Recall
from qgbench.scoring.evaluation import SCORER_VERSION
from qgbench.scoring.result import Seed
from qgbench.store.entry import RECORD_FILE, RESAMPLES_FILE, Entry
from qgbench.store.resamples import read_resamples
from qgbench.store.scores import Figures


def stored_seed(entry: Entry, folder: Path) -> Seed:
    """Give an entry's figures as a seed of the one result model."""
    seed = seed_of(entry.figures, folder / RECORD_FILE)
    resamples = read_resamples(folder / RESAMPLES_FILE)
    is_whole = resamples.keys() == seed.values.keys() and all(
        each.shifts.keys() == seed.outputs.keys() for each in resamples.values()
    )
    if resamples and not is_whole:
        raise QGBenchError(
            f"{folder / RESAMPLES_FILE} doesn't fit its entry. Delete it, and run: "
            "qgbench leaderboard build"
        )
    return replace(seed, resamples=resamples, overlap=entry.overlap)


def is_outdated(seed: Seed) -> bool:
    """Whether an entry must be scored again before it can be ranked."""
    return seed.signature.scorer < SCORER_VERSION or not seed.resamples


def seed_of(figures: Figures, path: Path) -> Seed:
    """Give figures that were read from `path` as a seed."""
    origin = f"{path} is damaged"
    details: dict[str, Any] = {}
    if figures.answer_inclusion:
        details["answer_inclusion"] = build(AnswerInclusion, figures.answer_inclusion, origin)
    if figures.interrogative_recall:
        types = figures.interrogative_recall.items()
        details["interrogative_recall"] = {
            name: build(Recall, recall, origin) for name, recall in types
        }
    main = figures.signature.protocol
    if main not in figures.protocols or figures.groups.keys() != figures.protocols.keys():
        raise QGBenchError(f"{origin}: it lacks a protocol. Restore it.")
    return Seed(
        signature=figures.signature,
        rows=figures.groups[main],
        groups=figures.groups,
        values=figures.protocols,
        outputs={key: registry.output(key) for key in figures.protocols[main]},
        details=details,
        breakdowns={"question-type": figures.question_types} if figures.question_types else {},
    )


def narrowed(seed: Seed, like: Seed) -> Seed | None:
    """Cut a stored seed down to another's protocols and scores, or give None if it lacks any."""
    same_conditions = seed.signature.has_split_of(like.signature) and not is_outdated(seed)
    if not same_conditions or not like.outputs.keys() <= seed.outputs.keys():
        return None
    return replace(
        seed,
        groups=like.groups,
        values={
            protocol: {key: seed.values[protocol][key] for key in like.outputs}
            for protocol in like.values
        },
        outputs=like.outputs,
        breakdowns={},
    )
