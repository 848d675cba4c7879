"""Pairing each gold row with its prediction."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.scoring.gold import Gold
from qgbench.scoring.predictions import Predictions


class Joined(NamedTuple):
    """The gold rows that have a prediction, in data set order, with their questions."""

    rows: list[int]
    questions: list[str]
    further: Sequence[Sequence[str]] = ()  # each row's questions after its first, if any has more


def join(predictions: Predictions, gold: Gold, subset: bool) -> Joined:
    """Pair by id where both sides have ids, and otherwise by position."""
    maker = predictions.maker
    if maker and gold.data and maker.fingerprint != gold.fingerprint:
        raise QGBenchError(
            f"{predictions.origin} is from a run on another test split than {gold.label}, or on "
            f"that one before it was changed: the fingerprints are {maker.fingerprint} and "
            f"{gold.fingerprint}. Give --data the run's own prepared folder, or train again."
        )
    unranked = predictions.unranked
    if unranked and gold.has_ids and set(unranked.ids or ()) <= set(gold.ids):
        predictions = unranked  # each of an answer's questions has a gold row of its own

    if predictions.ids is None or not gold.has_ids:
        rows = list(range(len(gold.ids)))
        questions = _by_position(predictions, gold)
        ids = predictions.ids or []
    else:
        _require_matching_ids(predictions, gold, subset)
        by_id = dict(zip(predictions.ids, predictions.texts, strict=True))
        rows = [row for row, row_id in enumerate(gold.ids) if row_id in by_id]
        ids = [gold.ids[row] for row in rows]
        questions = [by_id[row_id] for row_id in ids]
    if not predictions.further:
        return Joined(rows, questions)
    return Joined(rows, questions, [predictions.further[row_id] for row_id in ids])


def _by_position(predictions: Predictions, gold: Gold) -> list[str]:
    size = len(gold.ids)
    filled = predictions.table.filled_size
    if not filled <= size <= len(predictions.texts):
        remedy = "Give one line per row, in order; an empty line is an empty prediction."
        if gold.data:
            remedy += f" {_other_gold(predictions)}"
        raise QGBenchError(
            f"{predictions.origin} has {counted(filled, 'prediction')} for the "
            f"{counted(size, 'row')} of {gold.label}. {remedy}"
        )
    return predictions.texts[:size]


def _require_matching_ids(predictions: Predictions, gold: Gold, subset: bool) -> None:
    times = Counter(predictions.ids)
    known = set(gold.ids)
    missing = [row_id for row_id in gold.ids if row_id not in times]
    maker = predictions.maker
    if subset or (maker and (maker.is_partial or (maker.spans_only and missing == _no_span(gold)))):
        missing = []
    faults = {
        "repeated id": [row_id for row_id, count in times.items() if count > 1],
        "unknown id": [row_id for row_id in times if row_id not in known],
        "missing id": missing,
    }
    if not any(faults.values()):
        return
    lines = [f"{predictions.origin} doesn't match {gold.label} ({counted(len(known), 'row')}):"]
    lines += [f"  {counted(len(ids), kind)}: {some(ids)}" for kind, ids in faults.items() if ids]
    if faults["unknown id"] and gold.data:
        lines.append(_other_gold(predictions))
        if predictions.table.column("question") and predictions.table.column("answer"):
            lines.append("For pairs whose answers the system chose, pass --protocol set.")
    elif faults["unknown id"] or faults["repeated id"]:
        lines.append("Give each row one prediction.")
    else:
        lines.append("Add them, or pass --subset to score only these rows.")
    raise QGBenchError("\n".join(lines))


def _no_span(gold: Gold) -> list[str]:
    starts = gold.answer_starts or ()
    return [row_id for row_id, start in zip(gold.ids, starts, strict=False) if start is None]


def _other_gold(predictions: Predictions) -> str:
    remedy = "For other gold questions, give --split, --data or --references"
    if question := predictions.table.column("question"):
        return f"{remedy}, or --reference-field {question} for the file's own."
    return f"{remedy}."
