"""What a run's folder or a leaderboard entry's says of the predictions in it."""

import re
from dataclasses import dataclass
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.files import require_unchanged
from qgbench.scoring.by_reference import fetch_predictions
from qgbench.store import entry as entries
from qgbench.store import run as runs
from qgbench.store.entry import Entry
from qgbench.store.scores import SCORES_FILE, read_run_scores


@dataclass(frozen=True, kw_only=True)
class Maker:
    """The model that made some predictions, and the data that it made them for."""

    system: str  # the same for the seeds of one system, and only for them
    data: str | Path  # a name, or the prepared folder that a run keeps
    split: str = "test"
    fingerprint: str
    spans_only: bool = False  # it leaves out the rows whose answer isn't a span
    is_partial: bool = False  # it was tried on some rows of the split only
    sets: bool = False  # it chose its own answers
    sample: int | None = None  # for so many of the split's paragraphs
    training_data: str | None = None
    initial_weights: str | None = None
    overlap: str | None = None  # how it may have seen the split, where that is recorded


def holds_predictions(folder: Path) -> bool:
    """Whether a folder stands for one set of predictions."""
    names = (runs.RECORD, runs.PREDICTIONS, entries.RECORD_FILE, entries.PREDICTIONS_FILE)
    return any((folder / name).exists() for name in names)


def open_folder(folder: Path) -> tuple[Path, Maker | None]:
    """Give the path of the table that a folder stands for, and its maker if it names one."""
    if (folder / entries.RECORD_FILE).exists():
        entry = entries.read_entry(folder)
        file = fetch_predictions(entry) if entry.address else folder / entries.PREDICTIONS_FILE
        return file, _entry_maker(entry)
    if (folder / runs.RECORD).exists():
        run = runs.read_finished(folder)
        require_unchanged(folder / runs.PREDICTIONS, run.checksums.get(runs.PREDICTIONS))
        return folder / runs.PREDICTIONS, run_maker(run, folder)
    for name in (runs.PREDICTIONS, entries.PREDICTIONS_FILE):
        if (folder / name).exists():
            return folder / name, None
    if not any(folder.glob("[!.]*")):
        raise QGBenchError(f"{folder} has no {runs.PREDICTIONS}. Give a file, or a finished run.")
    return folder, None  # its files are shards


def run_maker(run: runs.FinishedRun, folder: Path) -> Maker:
    """Describe the run in `folder`."""
    own_data = folder / "data"
    return Maker(
        system=run.system,
        data=own_data if own_data.is_dir() else run.data.name,
        split=run.split,
        fingerprint=run.data.splits[run.split].fingerprint,
        spans_only=run.spans_only,
        is_partial=run.limit is not None,
        training_data=training_data_of(run),
        initial_weights=run.initial_weights,
        overlap=_stored_overlap(folder),
    )


def training_data_of(run: runs.FinishedRun) -> str | None:
    """Name the data that a run was trained on, or that its prompt's examples came from."""
    learns = run.trains or run.settings.get("examples")
    return (run.trained_on or run.data.name) if learns else None


def entry_system(entry: Entry) -> str:
    """Give what entries that are seeds of one system, and only they, have in common."""
    run = entry.run_record()
    stated = [entry.description, entry.training_data, entry.initial_weights]
    return repr([without_seed(entry.name), run.system if run else stated])


def without_seed(name: str) -> str:
    """Take the ending .seedN from an entry's or a run's name."""
    return re.sub(r"\.seed\d+$", "", name)


def _stored_overlap(folder: Path) -> str | None:
    """Give the overlap that a run found while its training data was at hand."""
    try:
        return read_run_scores(folder / SCORES_FILE).overlap
    except QGBenchError:  # it isn't scored yet, or is being scored again
        return None


def _entry_maker(entry: Entry) -> Maker:
    return Maker(
        system=entry_system(entry),
        data=entry.data,
        split=entry.figures.signature.split or "test",
        fingerprint=entry.fingerprint,
        sets=entry.holds_sets,
        sample=entry.sample,
        initial_weights=entry.initial_weights,
        overlap=entry.overlap,
    )
