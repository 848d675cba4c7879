"""Scoring a leaderboard's entries again."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from qgbench.base.errors import QGBenchError, some
from qgbench.data.source_files import sources_for
from qgbench.leaderboard.entries import (
    PREDICTIONS,
    RESAMPLES,
    Entry,
    Figures,
    Resampled,
    entry_folders,
    read_entry,
    read_resamples,
)
from qgbench.leaderboard.overlap import find_overlap, find_training, training_paragraphs
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.scorer import Scorer


def check_entries(
    board: Path, data: Sequence[str] = (), source: Sequence[str] = ()
) -> Iterator[tuple[Path, str | None]]:
    """Each entry's folder, and what is wrong with it. `data` lists data that a name can't find."""
    known = {gold.data: gold for gold in (DataSet(item).gold("test") for item in data)}
    if not (folders := entry_folders(board)):
        raise QGBenchError(f"{board} has no entries. Name the leaderboard's folder with --board.")

    @cache
    def gold_of(name: str) -> Gold:
        return known.get(name) or DataSet(name, sources_for(name, source)).gold("test")

    @cache
    def paragraphs_of(name: str | None) -> set[str] | None:
        return training_paragraphs(find_training(name, source))

    for folder in folders:
        try:
            entry = read_entry(folder)
            _check(entry, folder, gold := gold_of(entry.data))
            if not entry.overlap:
                seen = paragraphs_of(entry.training_data)
                if overlap := find_overlap(gold, seen, entry.initial_weights):
                    raise QGBenchError(f"It isn't marked, though {overlap}. Add it anew.")
            yield folder, None
        except QGBenchError as error:
            yield folder, str(error)


def _check(entry: Entry, folder: Path, gold: Gold) -> None:
    if entry.fingerprint != gold.fingerprint:
        raise QGBenchError(
            f"Its test split has the fingerprint {entry.fingerprint}, and {gold.data} here has "
            f"{gold.fingerprint}. Give the data that it was scored on, with --source or --data."
        )
    evaluation = Scorer(protocols="all").evaluate(read_predictions(folder / PREDICTIONS), gold)
    scores = evaluation.result(True)
    found = Figures.of(scores).signed_like(entry.figures)
    if changes := list(_changes(asdict(entry.figures), asdict(found), "")):
        raise QGBenchError(
            f"{some(changes)} ({len(changes)} in all). Restore the entry, or add it anew."
        )
    stored, made = read_resamples(folder), Resampled.of(evaluation).bleu4
    if stored and not all(np.allclose(stored[name], made[name], 0, 0.0011) for name in made):
        raise QGBenchError(f"Its {RESAMPLES} isn't that of its predictions. Add it anew.")


def _changes(stored: Any, found: Any, key: str) -> Iterator[str]:
    if isinstance(stored, Mapping) and isinstance(found, Mapping):
        for name in {**found, **stored}:
            yield from _changes(stored.get(name), found.get(name), f"{key} {name}".strip())
    elif isinstance(stored, tuple | list) and isinstance(found, tuple | list):
        yield from _changes(dict(enumerate(stored)), dict(enumerate(found)), key)
    elif stored != found and not (
        type(stored) is type(found) is float and math.isclose(stored, found, abs_tol=1e-6)
    ):
        yield f"{key} is stored as {stored!s:.60}, but comes to {found!s:.60}"
