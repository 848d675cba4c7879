"""Each row's scores as a table, under the `row` protocol."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.io.delimited import as_text
from qgbench.io.files import replacing
from qgbench.io.formats import read_records
from qgbench.scoring.evaluation import Evaluation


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
        **({"answer": gold.answers} if gold.answers else {}),
        **evaluation.gathered("labels"),
    }
    if as_csv := path.suffix.lower() == ".csv":
        columns = {name: list(map(as_text, texts)) for name, texts in columns.items()}
    frame = pd.DataFrame(columns | evaluation.per_row())
    with replacing(path) as temporary:
        if as_csv:
            frame.to_csv(temporary, index=False, lineterminator="\r\n")
        else:
            frame.to_parquet(temporary, index=False)
