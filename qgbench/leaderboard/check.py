"""Scoring a leaderboard's entries again: to check their figures, or to bring them up to date."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, some
from qgbench.io.files import locked
from qgbench.leaderboard.board import RANKED_BY, SETS_RANKED_BY
from qgbench.leaderboard.entries import (
    LOCK,
    entry_folders,
    figures_of,
    open_entry,
    write_figures,
)
from qgbench.leaderboard.measuring import Rescorer
from qgbench.leaderboard.private import without_private
from qgbench.scoring.evaluation import SCORER_VERSION
from qgbench.scoring.result import Seed, as_plain
from qgbench.scoring.stored import is_outdated, stored_seed
from qgbench.store.entry import RESAMPLES_FILE
from qgbench.store.resamples import DECIMALS
from qgbench.store.signature import SETS

log = logging.getLogger(__name__)

_TOLERANCE = 1e-6
_TOLERANCE_OF_MODELS = 1e-3  # sums in float32 differ between machines


def check_entries(
    board: Path, data: Sequence[str] = (), source: Sequence[str] = (), quick: bool = False
) -> Iterator[tuple[Path, str | None]]:
    """Give each entry's folder, and what is wrong with it if anything is.

    With `quick`, the scores that need a model are taken on trust.
    """
    folders = entry_folders(board)
    if not folders:
        raise QGBenchError(f"{board} has no entries. Name the leaderboard's folder with --board.")
    rescorer = Rescorer(board, data, source)
    for folder in folders:
        try:
            _check(folder, rescorer, quick)
        except QGBenchError as error:
            yield folder, str(error)
        else:
            yield folder, None


def update_entries(
    board: Path, data: Sequence[str | Path] = (), source: Sequence[str] = (), every: bool = False
) -> None:
    """Score again each entry that is from an earlier scorer or lacks resamples, and rewrite it.

    One whose data isn't at hand keeps its figures and gets no rank, unless `every` entry must be.
    """
    entries = {folder: open_entry(folder) for folder in entry_folders(board)}
    due = [f for f, entry in entries.items() if every or is_outdated(stored_seed(entry, f))]
    if not due:
        return
    rescorer = Rescorer(board, data, source)
    for folder in due:
        entry = entries[folder]
        try:
            _require_known_scorer(entry.figures.signature.scorer)
            seed = rescorer.seed(entry, folder)
            overlap = entry.overlap or rescorer.overlap(entry)
        except QGBenchError as error:
            if every:
                raise QGBenchError(f"{folder}: {error}") from None
            remedy = "`qgbench leaderboard build` takes its data with --data or --source."
            log.warning("%s has no rank until it is scored again. %s %s", folder, error, remedy)
            continue
        updated = replace(without_private(entry), overlap=overlap, figures=figures_of(seed))
        with locked(board / LOCK):
            write_figures(folder, updated, seed.resamples)
        protocol, key = (SETS, SETS_RANKED_BY) if entry.holds_sets else ("row", RANKED_BY)
        before, after = (each.figures.protocols[protocol][key] for each in (entry, updated))
        label = seed.outputs[key].label
        log.info("Scored %s again: %s was %.2f, and is %.2f.", folder, label, before, after)


def _check(folder: Path, rescorer: Rescorer, quick: bool) -> None:
    entry = open_entry(folder)
    stored = stored_seed(entry, folder)
    _require_known_scorer(stored.signature.scorer)
    # Earlier scorers took every text as it was written.
    is_earlier = stored.signature.scorer < SCORER_VERSION
    found = rescorer.seed(entry, folder, as_written=is_earlier, quick=quick)
    if is_earlier:
        found = _as_far_as(stored, found)
    tolerance = _TOLERANCE_OF_MODELS if found.signature.metrics else _TOLERANCE
    if quick and entry.holds_sets:
        found = _filled_from(stored, found)
    changes = list(_changes(asdict(entry.figures), asdict(figures_of(found)), tolerance))
    if changes:
        raise QGBenchError(
            f"{some(changes)} ({len(changes)} in all). Restore the entry, or add it anew."
        )
    rounding = max(10.0**-DECIMALS, tolerance)
    if stored.resamples and any(
        _changes(as_plain(stored.resamples), as_plain(found.resamples), rounding)
    ):
        raise QGBenchError(f"Its {RESAMPLES_FILE} isn't that of its predictions. Add it anew.")
    if not entry.overlap and (overlap := rescorer.overlap(entry)):
        raise QGBenchError(f"It isn't marked, though {overlap}. Add it anew.")


def _require_known_scorer(scorer: int) -> None:
    if scorer > SCORER_VERSION:
        raise QGBenchError(f"It is from scorer {scorer}, a later one than this. Upgrade qgbench.")


def _as_far_as(stored: Seed, found: Seed) -> Seed:
    """Keep only the scores that an entry of an earlier scorer has, under its signature."""
    values = {
        protocol: {key: value for key, value in scores.items() if key in stored.outputs}
        for protocol, scores in found.values.items()
    }
    same_split = stored.signature.has_split_of(found.signature)
    signature = stored.signature if same_split else found.signature
    return replace(found, values=values, signature=signature, breakdowns={})


def _filled_from(stored: Seed, found: Seed) -> Seed:
    """Complete the scores of sets that need no model with the stored ones that do."""
    own = found.resamples[SETS]
    shifts = stored.resamples[SETS].shifts if stored.resamples else {}
    lower_cased = stored.signature.lower_cased
    return replace(
        found,
        values={SETS: stored.values[SETS] | found.values[SETS]},
        resamples={SETS: replace(own, shifts=shifts | own.shifts)},
        signature=replace(
            found.signature, metrics=stored.signature.metrics, lower_cased=lower_cased
        ),
    )


def _changes(stored: Any, found: Any, tolerance: float, place: str = "") -> Iterator[str]:
    """Describe each difference between two tables, at any depth."""
    if isinstance(stored, tuple | list) and isinstance(found, tuple | list):
        yield from _changes(dict(enumerate(stored)), dict(enumerate(found)), tolerance, place)
    elif isinstance(stored, Mapping) and isinstance(found, Mapping):
        for key in {**found, **stored}:
            yield from _changes(stored.get(key), found.get(key), tolerance, f"{place} {key}")
    elif isinstance(stored, float) and isinstance(found, float):
        if not math.isclose(stored, found, abs_tol=tolerance):
            yield f"{place.strip()} is stored as {stored}, but comes to {found}"
    elif stored != found:
        yield f"{place.strip()} is stored as {stored!s:.60}, but comes to {found!s:.60}"
