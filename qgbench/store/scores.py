"""The figures of one set of predictions, as an entry and a run's scores.json hold them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgbench.store.format import VERSION_KEY, Format, Table
from qgbench.store.signature import Signature, signature_table

SCORES_FILE = "scores.json"


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Every score under each protocol, and the detail of the two diagnostics."""

    signature: Signature
    groups: dict[str, int]  # by protocol
    protocols: dict[str, dict[str, float]]  # by protocol, then by the score's key
    answer_inclusion: dict[str, float] | None = None
    interrogative_recall: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Under `row`: each gold question type's number of rows, and its scores.
    question_types: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class RunScores:
    """What is read back from a run's scores.json."""

    figures: Figures
    overlap: str | None = None


def figures_table(printed: Table) -> Table:
    """Turn scores, in the shape that `score --json` prints, into the table of `Figures`."""
    protocols = printed["protocols"]
    return {
        "signature": printed.get("signature") or signature_table(protocols["row"]["signature"]),
        "groups": {name: scores["groups"] for name, scores in protocols.items()},
        "protocols": {name: _only_scores(scores) for name, scores in protocols.items()},
        "answer_inclusion": printed["answer_inclusion"],
        "interrogative_recall": printed["interrogative_recall"],
    }


def _only_scores(protocol: Table) -> Table:
    """Leave out what describes the scores, and any score for which no row was rated."""
    beside = ("groups", "signature", "intervals", "resampled", "std")
    return {
        key: value for key, value in protocol.items() if key not in beside and value is not None
    }


def _from_printed(printed: Table) -> Table:
    return {"figures": figures_table(printed), "overlap": printed.get("overlap")}


_SCORES = Format("Run its command again.", [_from_printed])


def read_run_scores(path: Path) -> RunScores:
    """Open a run's scores.json. It is the output of `score --json`, and so has no version."""
    try:
        printed = {**json.loads(path.read_bytes()), VERSION_KEY: 1}
    except (FileNotFoundError, ValueError, TypeError, RecursionError):
        raise _SCORES.damaged(path) from None
    return _SCORES.record(path, printed, RunScores)
