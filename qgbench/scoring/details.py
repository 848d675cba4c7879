"""Scores for parts of a split, and for each row, under the `row` protocol."""

from bisect import bisect_right
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgbench.data.formats.delimited import as_text
from qgbench.data.formats.detect import read_records
from qgbench.errors import QGBenchError, unknown_name
from qgbench.files import replacing
from qgbench.scoring.evaluation import METRICS, Evaluation
from qgbench.scoring.inclusion import inclusion
from qgbench.scoring.interrogatives import type_names
from qgbench.text.normalize import normalize

BREAKDOWNS = ("question-type", "passage-length", "entity-type")
_LENGTH_EDGES = (20, 30, 40, 60)
_LENGTH_NAMES = ("0-19", "20-29", "30-39", "40-59", "60+")


def breakdown(evaluation: Evaluation, kind: str) -> dict[str, dict[str, float]]:
    labels, order = _labels(evaluation, kind)
    rows: dict[str, list[int]] = {label: [] for label in order}
    for row, label in enumerate(labels):
        rows.setdefault(label, []).append(row)
    return {k: {"rows": len(v), **evaluation.scores("row", v)} for k, v in rows.items() if v}


def _labels(evaluation: Evaluation, kind: str) -> tuple[list[str], list[str]]:
    gold = evaluation.gold
    if kind == "question-type":
        return evaluation.types[1], list(type_names(gold.keyword_queries))
    if kind == "passage-length":
        if not gold.passages:
            raise QGBenchError("--by passage-length needs the passages. Give them with --sources.")
        lengths = (len(normalize(passage).split()) for passage in gold.passages)
        return [_LENGTH_NAMES[bisect_right(_LENGTH_EDGES, n)] for n in lengths], list(_LENGTH_NAMES)
    if kind != "entity-type":
        raise unknown_name("breakdown", kind, BREAKDOWNS)
    if not gold.answer_labels:
        raise QGBenchError(
            "--by entity-type needs entity tags. Run `qgbench prepare`, then score against the "
            "prepared data, without --source or --references."
        )
    return gold.answer_labels, [label for label, _ in Counter(gold.answer_labels).most_common()]


def check_rows_file(path: Path) -> None:
    """Only earlier per-row scores may be replaced: any other file might be one of the inputs."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise QGBenchError(f"{path}: per-row scores go to a .csv or a .parquet file. Rename it.")
    if path.is_file() and path.stat().st_size:
        with suppress(QGBenchError, StopIteration):
            if "reference_type" in next(read_records(path, ["id", "reference_type"])).value:
                return
        raise QGBenchError(f"{path} holds other data than per-row scores. Choose another name.")


def write_rows(evaluation: Evaluation, path: Path) -> None:
    import pandas as pd

    gold = evaluation.gold
    columns: dict[str, Any] = {
        "id": gold.ids,
        "prediction": evaluation.natural,
        "reference": [texts[0] for texts in gold.questions],
        "prediction_type": evaluation.types[0],
        "reference_type": evaluation.types[1],
    }
    if evaluation.answers:
        included = map(inclusion, evaluation.normalized[0], evaluation.answers)
        columns |= {"answer": gold.answers, "answer_inclusion": list(included)}
    as_csv = path.suffix.lower() == ".csv"
    if as_csv:
        columns = {name: list(map(as_text, texts)) for name, texts in columns.items()}
    for name in evaluation.metrics:
        columns |= METRICS[name].formula(evaluation.counts("row", name))
    frame = pd.DataFrame(columns)
    with replacing(path) as temporary:
        if as_csv:
            frame.to_csv(temporary, index=False, lineterminator="\r\n")
        else:
            frame.to_parquet(temporary, index=False)
