"""The prepared folder: one Parquet file per split, and a manifest."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.stored import PREPARED
from qgbench.data.manifest import MANIFEST, Manifest, SplitSummary
from qgbench.data.recipes import SPLITS, bundled_names, canonical_name, is_bundled, name_of
from qgbench.io.files import StrPath, home, sha256
from qgbench.text.language import language_of

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

log = logging.getLogger(__name__)

# Each Parquet file carries the manifest's key under this name, so a mixed folder is noticed.
KEY_FIELD = b"qgbench.key"


def default_folder(name: str) -> Path:
    return home() / "prepared" / canonical_name(name)


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, PREPARED.read(folder / MANIFEST, Manifest)
        self.name, self.splits = self.manifest.name, self.manifest.splits
        self.language = language_of(self.manifest.recipe.language)
        self._verified: set[str] = set()

    @classmethod
    def find(cls, data: StrPath) -> "Prepared | None":
        """A prepared folder by its path or its name."""
        folders = [Path(data)]
        if Path(data).name == data:
            folders.append(default_folder(str(data)))
        return next((cls(folder) for folder in folders if (folder / MANIFEST).is_file()), None)

    @classmethod
    def open(cls, data: StrPath) -> "Prepared":
        if prepared := cls.find(data):
            return prepared
        raise not_prepared(data)

    def read(self, split: str, columns: Sequence[str] | None = None) -> "pa.Table":
        with self._file(split, columns) as file:
            return file.read(columns)

    def rows(self, split: str, columns: Sequence[str] | None = None) -> Iterator[dict[str, Any]]:
        with self._file(split, columns) as file:
            for batch in file.iter_batches(1000, columns=columns):
                yield from batch.to_pylist()

    def span_rows(self, split: str, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """For a job that needs each answer's place in its passage."""
        if not (left_out := sum(self._summary(split).without_span.values())):
            return self.rows(split, columns)
        total = self.splits[split].rows
        if left_out == total:
            raise QGBenchError(
                f"No answer in {self.name}'s {split} split is a span, as this needs."
            )
        log.warning(
            "Left out of %s: %s of %s rows, whose answers aren't spans.",
            split,
            f"{left_out:,}",
            f"{total:,}",
        )
        rows = self.rows(split, list(dict.fromkeys([*columns, "answer_start"])))
        return (row for row in rows if row["answer_start"] is not None)

    def _summary(self, split: str) -> SplitSummary:
        if split not in self.splits:
            raise unknown_name("split", split, self.splits)
        return self.splits[split]

    def row(self, row_id: str | None, split: str | None = None) -> dict[str, Any]:
        """The row with that id, or with None the first row."""
        for name in [split] if split else self.splits:
            ids = self.read(name, ["id"])["id"].to_pylist()
            if row_id is None or row_id in ids:
                place = 0 if row_id is None else ids.index(row_id)
                return dict(self.read(name).slice(place, 1).to_pylist()[0])
        raise QGBenchError(
            f"{self.name} has no row with the id '{row_id}'. Its ids are like {ids[0]}."
        )

    @contextmanager
    def _file(self, split: str, columns: Sequence[str] | None) -> Iterator["pq.ParquetFile"]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        path, recorded = self.folder / f"{split}.parquet", self._summary(split).sha256
        try:
            if recorded and split not in self._verified and sha256(path) != recorded:
                raise ValueError(f"its checksum isn't the one in {MANIFEST}, so it was changed")
            self._verified.add(split)
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                if (file.schema_arrow.metadata or {}).get(KEY_FIELD) != self.manifest.key.encode():
                    raise pa.ArrowInvalid(f"it doesn't belong with {MANIFEST}")
                if unknown := set(columns or ()) - set(file.schema_arrow.names):
                    raise unknown_name("column", min(unknown), file.schema_arrow.names)
                yield file
        except PermissionError:
            raise
        except (OSError, pa.ArrowException, ValueError) as error:
            raise QGBenchError(f"{path} can't be read: {error}. {PREPARED.remedy}") from None


def not_prepared(data: StrPath) -> QGBenchError:
    if is_bundled(data):
        return QGBenchError(f"'{data}' isn't prepared yet. Run: qgbench prepare {data}")
    if Path(data).is_file():
        return QGBenchError(
            f"{data} is a file, not prepared data. Run `qgbench prepare` on it, if you haven't, "
            f"then pass the name that it reports: {name_of(Path(data))}"
        )
    if Path(data).exists() or Path(data).name != data:
        return QGBenchError(
            f"{data} isn't a prepared folder: it has no {MANIFEST}. Make one with "
            "`qgbench prepare`, and pass the folder or name that it reports."
        )
    prepared = [path.parent.name for path in home().glob(f"prepared/*/{MANIFEST}")]
    return unknown_name("data set", str(data), {*bundled_names(), *prepared})


@checked
def load(
    data: StrPath = "squad", split: str = SPLITS[0], *, columns: Iterable[str] | None = None
) -> "pd.DataFrame":
    """One split of a prepared data set, given by name or folder, as a DataFrame."""
    frame: pd.DataFrame = (
        Prepared.open(data).read(split, None if columns is None else listed(columns)).to_pandas()
    )
    return frame
