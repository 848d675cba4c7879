"""Each row's scores as a table, under the `row` protocol."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.cells import as_text
from qgbench.io.files import replacing
from qgbench.io.formats import read_records
from qgbench.scoring.seeds import Seeds

_OURS = "reference_type", "answer_inclusion"  # columns, of which each such file has one


def check_rows_file(path: Path) -> None:
    """Only earlier per-row scores may be replaced: any other file might be one of the inputs."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise QGBenchError(f"{path}: per-row scores go to a .csv or a .parquet file. Rename it.")
    if path.is_file() and path.stat().st_size:
        with suppress(QGBenchError, StopIteration):
            if {*_OURS} & {*next(read_records(path, ["id", *_OURS])).value}:
                return
        raise QGBenchError(f"{path} holds other data than per-row scores. Choose another name.")


def write_rows(systems: Sequence[tuple[str, Seeds]], path: Path) -> None:
    """Several systems, or several seeds, come one below the other, with a column to name them."""
    import pandas as pd

    frames, as_csv = [], path.suffix.lower() == ".csv"
    has_seeds = any(len(system.runs) > 1 for _, system in systems)
    for name, system in systems:
        for seed, run in system.runs.items():
            gold, size = run.gold, len(run.natural)
            texts = {
                "system": [name] * size * (len(systems) > 1),
                "seed": [seed] * size * has_seeds,
                "id": gold.ids,
                "prediction": run.natural,
                "reference": [text for each in gold.questions for text in each[:1]],
                "answer": gold.answers,
                **run.gathered("labels"),
            }
            columns = {k: [*map(as_text, v)] if as_csv else v for k, v in texts.items() if v}
            frames.append(pd.DataFrame(columns | run.per_row()))
    frame = pd.concat(frames)
    with replacing(path) as temporary:
        if as_csv:
            frame.to_csv(temporary, index=False, lineterminator="\r\n")
        else:
            frame.to_parquet(temporary, index=False)
