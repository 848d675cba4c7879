"""Matching predictions to a split and to its rows."""

from collections import Counter
from typing import TYPE_CHECKING

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.scoring.given import without_padding
from qgbench.scoring.gold import Gold
from qgbench.scoring.predictions import Predictions

if TYPE_CHECKING:
    from qgbench.scoring.data_sets import DataSet


def find_gold(data: "DataSet", predictions: Predictions, split: str | None, labels: bool) -> Gold:
    """The split that was asked for, or else the one that the ids or the line count point to."""
    if split:
        return data.gold(split, labels)
    ids = set(predictions.ids or ())
    fits: list[tuple[tuple[int, bool], Gold]] = []
    for name in data.splits:
        if name == "train" and "all" not in data.splits and any(any(fit) for fit, _ in fits):
            break  # it is large, and may not even be at hand
        if name == "all" and any(
            shared == len(ids) if ids else whole for (shared, whole), _ in fits
        ):
            break  # a data file is taken whole only if no split of it will do
        gold = data.gold(name, labels)
        size = len(gold.ids)
        whole = len(ids or without_padding(predictions.texts, size)) == size
        fits.append(((len(ids.intersection(gold.ids)), whole), gold))
        # A standard split shares neither its ids nor its size, so the others needn't be read.
        if gold.standard and (fits[-1][0][0] if ids else whole):
            return gold
    best = max(fit for fit, _ in fits)
    chosen = [gold for fit, gold in fits if fit == best]
    # A file's train split comes into question only where neither other does.
    chosen = [gold for gold in chosen if gold.split != "train"] or chosen
    if not ids and not best[1]:
        sizes = ", ".join(f"{gold.split} has {len(gold.ids):,}" for _, gold in fits)
        raise QGBenchError(
            f"{predictions.origin} has {counted(len(predictions.texts), 'prediction')} without "
            f"ids, which is the size of no split of {gold.data}: {sizes}. Give one line per row, "
            "or choose other data with --data."
        )
    if len(chosen) > 1 and best[0] == len(ids):
        raise QGBenchError(
            f"{predictions.origin} fits both the {chosen[0].split} and the {chosen[1].split} "
            f"split of {gold.data}. Choose with --split."
        )
    return chosen[0]


def align(predictions: Predictions, gold: Gold, subset: bool) -> tuple[list[int], list[str]]:
    """The rows that are predicted, in data set order, and their texts."""
    target = f"the {gold.split} split of {gold.data}" if gold.data else "the references"
    if gold.data and predictions.fingerprint not in (None, gold.fingerprint):
        raise QGBenchError(
            f"{predictions.origin} is from a run on another test split than {target}, or on that "
            f"one before it was changed: the fingerprints are {predictions.fingerprint} and "
            f"{gold.fingerprint}. Give --data the run's own prepared folder, or train again."
        )
    if predictions.ids is None or not gold.has_ids:
        texts = without_padding(predictions.texts, len(gold.ids))
        if len(texts) != len(gold.ids):
            raise QGBenchError(
                f"{predictions.origin} has {counted(len(texts), 'prediction')} for the "
                f"{counted(len(gold.ids), 'row')} of {target}. Give one line per row, in order; "
                "an empty line is an empty prediction."
            )
        return list(range(len(texts))), texts

    # A model that needs spans is tested on the rows that have one.
    starts = gold.answer_starts or [0] * len(gold.ids)
    spanless = {key for key, start in zip(gold.ids, starts, strict=True) if start is None}
    subset = subset or (bool(predictions.data) and {*gold.ids} - {*predictions.ids} == spanless)
    times, known = Counter(predictions.ids), set(gold.ids)
    faults = {
        "repeated": [row_id for row_id, count in times.items() if count > 1],
        "unknown": [row_id for row_id in times if row_id not in known],
        "missing": [] if subset else [row_id for row_id in gold.ids if row_id not in times],
    }
    if any(faults.values()):
        lines = [f"  {counted(len(v), k + ' id')}: {some(v)}" for k, v in faults.items() if v]
        remedy = (
            "Give each row one prediction"
            + ", and check --data and --split" * bool(gold.data)
            + "."
        )
        if not faults["repeated"] and not faults["unknown"]:
            remedy = "Add them, or pass --subset to score only these rows."
        first = f"{predictions.origin} doesn't match {target} ({counted(len(known), 'row')}):"
        raise QGBenchError("\n".join([first, *lines, remedy]))
    by_id = dict(zip(predictions.ids, predictions.texts, strict=True))
    rows = [row for row, row_id in enumerate(gold.ids) if row_id in by_id]
    return rows, [by_id[gold.ids[row]] for row in rows]
