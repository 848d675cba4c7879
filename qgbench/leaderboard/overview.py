"""One score of each system on each data set, from runs or from a leaderboard."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.leaderboard.board import Board, without_seed
from qgbench.leaderboard.entries import entry_folders
from qgbench.scoring.overlap import saw_squad_train

Overview = dict[str, dict[str, dict[str, Any]]]  # by system and data: mean, std, seeds and marked


class Result(NamedTuple):
    system: str
    trained_on: str | None
    data: str
    protocols: dict[str, dict[str, Any]]  # as in JSON
    marked: bool  # it may have seen the test split


def board_results(board: Board) -> Iterator[Result]:
    for data, systems in board.systems.items():
        for entry in (entry for system in systems for entry in system.entries):
            protocols = {k: v.to_dict() for k, v in entry.figures.protocols.items()}
            yield Result(
                without_seed(entry.name), entry.training_data, data, protocols, bool(entry.overlap)
            )


def results_in(folder: Path) -> Iterator[Result]:
    """A leaderboard's, or those of every finished run in the folder or below it."""
    if entry_folders(folder):
        yield from board_results(Board(folder))
        return
    from qgbench.leaderboard.provenance import provenance_of
    from qgbench.runs.folder import RunFolder

    if not (files := sorted(folder.rglob("scores.json"))):
        raise QGBenchError(f"{folder} holds no finished run and no leaderboard. Check the path.")
    for file in files:
        facts = provenance_of(run := RunFolder(file.parent).read_finished())
        if run.trained_on == run.data.name:  # its own test split, once more
            continue
        try:
            protocols = dict(json.loads(file.read_bytes())["protocols"])
        except (ValueError, KeyError, TypeError):
            raise QGBenchError(f"{file} is damaged. Run its command again.") from None
        name = without_seed(facts.name) + "".join(f" {k}={v}" for k, v in run.overrides.items())
        marked = run.data.name == "squad" and saw_squad_train(run.initial_weights)
        yield Result(name, facts.training_data, run.data.name, protocols, marked)


def overview(results: Iterable[Result], protocol: str, key: str) -> Overview:
    cells: dict[str, dict[str, list[Result]]] = {}
    signatures: dict[str, str] = {}
    known: set[str] = set()
    for each in results:
        scores = each.protocols.get(protocol, {})
        known |= {name for name, value in scores.items() if isinstance(value, float)}
        if isinstance(scores.get(key), float):
            fingerprint = scores["signature"].split("|")[1]
            if signatures.setdefault(each.data, fingerprint) != fingerprint:
                raise QGBenchError(
                    f"These runs have different test splits of {each.data}. Name fewer."
                )
            name = each.system + (f" ({each.trained_on})" if each.trained_on else "")
            cells.setdefault(name, {}).setdefault(each.data, []).append(each)
    if not known:
        raise QGBenchError(
            f"Nothing here was scored under {protocol}. Runs have row and sentence-last."
        )
    if key not in known:
        raise unknown_name("score", key, known)

    def summary(seeds: list[Result]) -> dict[str, Any]:
        values = [each.protocols[protocol][key] for each in seeds]
        spread, marked = stdev(values) if values[1:] else None, any(each.marked for each in seeds)
        return {"mean": fmean(values), "std": spread, "seeds": len(values), "marked": marked}

    return {name: {data: summary(v) for data, v in row.items()} for name, row in cells.items()}
