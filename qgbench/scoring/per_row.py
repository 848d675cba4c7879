"""Each row's scores as a table, under the `row` protocol."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.cells import as_text
from qgbench.io.files import replacing
from qgbench.io.table import stream_records
from qgbench.scoring.evaluation import Evaluation

# Every per-row file has one of these columns.
_OWN_COLUMNS = ("reference_type", "answer_inclusion", "sentence_bleu")


def check_rows_file(path: Path) -> None:
    """Refuse to replace any file but earlier per-row scores: it might be one of the inputs."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise QGBenchError(f"{path}: per-row scores go to a .csv or a .parquet file. Rename it.")
    if path.is_file() and path.stat().st_size and not _holds_row_scores(path):
        raise QGBenchError(f"{path} holds other data than per-row scores. Choose another name.")


def write_rows(systems: Sequence[tuple[str, Mapping[str, Evaluation]]], path: Path) -> None:
    """Write each system's seeds one below the other, with columns to name them if need be."""
    import pandas as pd

    as_csv = path.suffix.lower() == ".csv"
    has_seeds = any(len(seeds) > 1 for _, seeds in systems)
    frames = []
    for system, seeds in systems:
        for seed, evaluation in seeds.items():
            size = len(evaluation.predictions)
            texts: dict[str, Sequence[str]] = {}
            if len(systems) > 1:
                texts["system"] = [system] * size
            if has_seeds:
                texts["seed"] = [seed] * size
            texts |= _text_columns(evaluation)
            if as_csv:
                texts = {name: list(map(as_text, column)) for name, column in texts.items()}
            frames.append(pd.DataFrame({**texts, **evaluation.per_row()}))
    frame = pd.concat(frames)
    with replacing(path) as temporary:
        if as_csv:
            frame.to_csv(temporary, index=False, lineterminator="\r\n")
        else:
            frame.to_parquet(temporary, index=False)


def _text_columns(evaluation: Evaluation) -> dict[str, Sequence[str]]:
    gold = evaluation.gold
    columns = {"id": gold.ids, "prediction": evaluation.predictions}
    if gold.has_references:
        columns["reference"] = [questions[0] for questions in gold.questions]
    if gold.answers:
        columns["answer"] = gold.answers
    return columns | evaluation.labels()


def _holds_row_scores(path: Path) -> bool:
    try:
        first = next(stream_records(path, "per_row", _OWN_COLUMNS)).value
    except (QGBenchError, StopIteration):
        return False
    return isinstance(first, Mapping) and not first.keys().isdisjoint(_OWN_COLUMNS)
