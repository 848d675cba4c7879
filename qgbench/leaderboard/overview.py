"""One score of each system on each data set, from runs or from a leaderboard."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.leaderboard.board import Board
from qgbench.leaderboard.entries import entry_folders
from qgbench.scoring.makers import entry_system, training_data_of, without_seed
from qgbench.scoring.overlap import overlap_by_name, overlap_of_weights
from qgbench.scoring.result import Scores, Seed
from qgbench.scoring.stored import seed_of
from qgbench.store.run import FinishedRun, read_finished
from qgbench.store.scores import SCORES_FILE, read_run_scores

Overview = dict[str, dict[str, Scores]]  # by system, then by data set


class Result(NamedTuple):
    """One seed of a system on one data set."""

    system: str  # as a table shows it
    identity: str  # the same for seeds that may be averaged
    seed_name: str
    data: str
    seed: Seed


def results_in(folder: Path) -> Iterator[Result]:
    """Give a leaderboard's results, or those of every finished run in the folder or below it."""
    if entry_folders(folder):
        yield from board_results(Board(folder))
        return
    files = sorted(folder.rglob(SCORES_FILE))
    if not files:
        raise QGBenchError(f"{folder} holds no finished run and no leaderboard. Check the path.")
    for file in files:
        run = read_finished(file.parent)
        if run.split != "dev":  # a trial is no result
            yield _run_result(run, file)


def board_results(board: Board) -> Iterator[Result]:
    for data, systems in board.systems.items():
        for system in systems:
            for entry, seed in zip(system.entries, system.scores.runs.values(), strict=True):
                name = _with_training(without_seed(entry.name), entry.training_data)
                yield Result(name, entry_system(entry), entry.name, data, seed)


def overview(results: Iterable[Result], protocol: str, key: str) -> Overview:
    """Gather the results that have this score. A seed that is found twice counts once."""
    results = [each for each in results if protocol in each.seed.values]
    if not results:
        raise QGBenchError(
            f"Nothing here was scored under {protocol}. Runs have row and sentence-last."
        )
    known = {name for each in results for name in each.seed.outputs}
    if key not in known:
        raise unknown_name("score", key, known)

    fingerprints: dict[str, str] = {}
    identities: dict[tuple[str, str], list[object]] = {}
    cells: dict[str, dict[str, dict[str, Seed]]] = {}
    for each in (each for each in results if key in each.seed.outputs):
        signature = each.seed.signature
        if fingerprints.setdefault(each.data, signature.fingerprint) != signature.fingerprint:
            raise QGBenchError(f"These runs have different test splits of {each.data}. Name fewer.")
        # Runs of one name that differ in their code, settings or rows each get a line.
        namesakes = identities.setdefault((each.system, each.data), [])
        identity = each.identity, signature.subset
        if identity not in namesakes:
            namesakes.append(identity)
        number = namesakes.index(identity) + 1
        name = each.system if number == 1 else f"{each.system} #{number}"
        cells.setdefault(name, {}).setdefault(each.data, {})[each.seed_name] = each.seed
    return {
        name: {data: Scores.of(seeds) for data, seeds in row.items()} for name, row in cells.items()
    }


def overview_document(found: Overview, protocol: str, key: str) -> dict[str, Any]:
    """Give the document that `qgbench table --json` prints."""

    def cell(scores: Scores) -> dict[str, Any]:
        estimate = scores.estimate(protocol, key)
        return {
            "mean": estimate.mean,
            "std": estimate.std,
            "seeds": len(scores.runs),
            "marked": bool(scores.overlap),
            "subset": bool(scores.subset),
        }

    systems = {
        name: {data: cell(scores) for data, scores in row.items()} for name, row in found.items()
    }
    return {"score": key, "protocol": protocol, "systems": systems}


def _run_result(run: FinishedRun, file: Path) -> Result:
    stored = read_run_scores(file)
    training = training_data_of(run)
    overlap = (
        stored.overlap
        or overlap_by_name(run.data.name, run.split, training)
        or overlap_of_weights(run.data.name, run.split, run.initial_weights)
    )
    overrides = (f"{key}={value}" for key, value in run.overrides.items())
    name = " ".join([f"{run.baseline}.{run.preset}", *overrides])
    return Result(
        system=_with_training(name, training),
        identity=run.system,
        seed_name=f"seed{run.seed}",
        data=run.data.name if run.split == "test" else f"{run.data.name} ({run.split})",
        seed=replace(seed_of(stored.figures, file), overlap=overlap),
    )


def _with_training(name: str, training_data: str | None) -> str:
    return f"{name} ({training_data})" if training_data else name
