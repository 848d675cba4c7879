"""Adding a system to a leaderboard, with an entry for each of its seeds."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, some
from qgbench.data.recipes import WHOLE, is_bundled
from qgbench.data.source_files import sources_for
from qgbench.io.files import changed, sha256
from qgbench.leaderboard.entries import figures_of, sample_of, write_entry
from qgbench.leaderboard.measuring import measure_entry, measure_set_entry
from qgbench.leaderboard.private import without_private
from qgbench.leaderboard.provenance import provenance_of
from qgbench.scoring.by_reference import keep_copy
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold
from qgbench.scoring.gold_rule import DEFAULT_DATA
from qgbench.scoring.job import read_systems
from qgbench.scoring.overlap import TrainingData
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.request import Request
from qgbench.scoring.seeds import is_joined_by_commas, members
from qgbench.store import run as runs
from qgbench.store.entry import Address, Entry, Provenance, sets_task
from qgbench.store.scores import SCORES_FILE, read_run_scores
from qgbench.version import __version__


@dataclass(frozen=True)
class Added:
    folders: list[Path]
    warnings: list[str]
    own_data: list[str | Path]  # their data set, unless it is a bundled one


def add_system(
    board: Path,
    given: Sequence[Path],
    *,
    data: str | None = None,
    source: Sequence[str] = (),
    field: str | None = None,
    allow: Sequence[str] = (),
    sets: bool = False,
    sample: int | None = None,
    url: str | None = None,
    licence: str | None = None,
    credit: str | None = None,
    **stated: str | None,
) -> Added:
    """Score runs or prediction files, and store them. Several become NAME.seedN.

    `stated` holds text fields of the entry, which replace what a run's record says. With `url`,
    the entry refers to the file at that address, and holds no copy. With `sets` or `sample`, or
    where the files say so, they are sets of pairs, whose ranking has one sample for all.
    """
    paths = [Path(str(path)) for path in members(list(given)).values()]
    request = Request(field=field, allow=allow)
    vouched = is_joined_by_commas(list(given))
    (seeds,) = read_systems([paths], request, vouched, True if sets or sample else None)
    files = list(seeds.values())
    said: dict[str, Any] = {
        key: text.strip() for key, text in stated.items() if text and text.strip()
    }
    if url or licence or credit:
        said["address"] = _address(paths, url, licence, credit)
    records = [
        runs.read_finished(path) if (path / runs.RECORD).exists() else None for path in paths
    ]
    facts = [_facts(path, run, said) for path, run in zip(paths, records, strict=True)]
    if len(paths) > 1:
        facts = _named_by_seed(facts, paths, records, said.get("name"))

    maker = files[0].maker
    data_name = data or (maker.data if maker else DEFAULT_DATA)
    gold = _test_rows(data_name, files[0], source)
    training = TrainingData(source)
    scored = []
    warnings: list[str] = []
    for path, run, file, own in zip(paths, records, files, facts, strict=True):
        if run and not run.checksums:
            _require_stored_scores(path, file, gold)
        if file.holds_sets:
            size = sample or sample_of(board, sets_task(gold.data or ""))
            seed, rows = measure_set_entry(file, gold, size, allow)
        else:
            seed, rows = measure_entry(file, gold, allow)
        own, unchecked = _with_overlap(own, gold, data_name, training)
        entry = Entry(
            **vars(without_private(own)),
            data=seed.signature.data,
            fingerprint=gold.fingerprint,
            qgbench=__version__,
            figures=figures_of(seed),
        )
        scored.append((entry, rows, seed.resamples))
        warnings += [*seed.warnings, *unchecked]
    if "address" in said:
        keep_copy(said["address"], paths[0])
    folders = [write_entry(board, *each) for each in scored]
    own_data = [] if is_bundled(data_name) else [data_name]
    return Added(folders, list(dict.fromkeys(warnings)), own_data)


def _facts(path: Path, run: runs.FinishedRun | None, said: Mapping[str, Any]) -> Provenance:
    if not run and not said.keys() >= {"name", "description"}:
        raise QGBenchError(f"{path} isn't a run's folder, so it needs --name and --description.")
    facts = replace(provenance_of(run), **said) if run else Provenance(**said)
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,79}", facts.name, re.ASCII):
        raise QGBenchError("--name takes up to 80 letters, digits, . + - and _, as in my-t5.large.")
    return facts


def _with_overlap(
    facts: Provenance, gold: Gold, data: str | Path, training: TrainingData
) -> tuple[Provenance, list[str]]:
    """Mark a system that may have seen the gold rows, or warn that this couldn't be checked."""
    # The test data's own train split may be in a folder that its name wouldn't find.
    place = data if facts.training_data == gold.data else facts.training_data
    overlap = facts.overlap or training.overlap(gold, place, facts.initial_weights)
    facts = replace(facts, overlap=overlap)
    found = training.find(str(place)) if place else None
    if found:
        return replace(facts, training_data=found.name), []
    if place and not overlap:
        return facts, [f"'{place}' isn't a data set here, so its overlap wasn't checked."]
    return facts, []


def _named_by_seed(
    facts: Sequence[Provenance],
    paths: Sequence[Path],
    records: Sequence[runs.FinishedRun | None],
    name: str | None,
) -> list[Provenance]:
    numbers = [run.seed if run else number for number, run in enumerate(records, 1)]
    if len(set(numbers)) < len(numbers):
        raise QGBenchError(f"Two of {some(paths)} have the same seed. Give each seed once.")
    if not name:
        return list(facts)  # a run's own name has its seed
    pairs = zip(facts, numbers, strict=True)
    return [replace(own, name=f"{name}.seed{number}") for own, number in pairs]


def _address(
    paths: Sequence[Path], url: str | None, licence: str | None, credit: str | None
) -> Address:
    if not (url and licence and credit):
        raise QGBenchError("An entry by reference needs all of --url, --licence and --credit.")
    if not re.fullmatch(r"https?://[\w.:-]+/[^\s?]+", url):
        raise QGBenchError("--url takes the public address of a file, with no password or query.")
    if len(paths) > 1 or not paths[0].is_file():
        raise QGBenchError("--url goes with one file: your copy of the one at that address.")
    return Address(url, sha256(paths[0]), paths[0].stat().st_size, licence, credit)


def _test_rows(data: str | Path, file: Predictions, source: Sequence[str]) -> Gold:
    """Give the test split or, as `score` does, all of a data file that has no splits."""
    data_set = DataSet(data, sources_for(str(data), source))
    if file.maker:
        gold = data_set.gold(file.maker.split)
    elif file.ids and data_set.usual_split == WHOLE:
        gold = data_set.split_holding(file.ids)
    else:
        gold = data_set.gold(data_set.usual_split)
    if gold.split not in ("test", WHOLE):
        raise QGBenchError(f"An entry needs the test split, and {file.origin} is for {gold.split}.")
    if gold.difference:
        raise QGBenchError(f"An entry needs the standard test split. {gold.difference}")
    if not gold.ids:
        raise QGBenchError(f"There are no rows in {gold.label}.")
    return gold


def _require_stored_scores(folder: Path, file: Predictions, gold: Gold) -> None:
    """Where a run has no checksums, its stored scores tell an edit too."""
    if not (folder / SCORES_FILE).exists():
        return
    stored = read_run_scores(folder / SCORES_FILE).figures
    seed, _ = measure_entry(file, gold, as_written=stored.signature.residue != "stripped")
    if not math.isclose(stored.protocols["row"]["rouge_l"], seed.values["row"]["rouge_l"]):
        raise changed(folder / runs.PREDICTIONS)
