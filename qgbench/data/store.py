"""The prepared folder: one Parquet file per split, and a manifest."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgbench.base.arguments import checked, listed
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.data.recipes import SPLITS, WHOLE, bundled_names, canonical_name, is_bundled, name_of
from qgbench.data.rows import Fingerprint
from qgbench.io.files import StrPath, home, sha256
from qgbench.store.prepared import KEY_FIELD, MANIFEST, PREPARED, Manifest, SplitSummary
from qgbench.text.language import language_of

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

log = logging.getLogger(__name__)

_BATCH_ROWS = 1000


def default_folder(name: str) -> Path:
    return home() / "prepared" / canonical_name(name)


class Prepared:
    """An open prepared folder. For a data file, `WHOLE` is its splits one after another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = PREPARED.read(folder / MANIFEST, Manifest)
        self.name = self.manifest.name
        self.splits = self.manifest.splits
        self.language = language_of(self.manifest.recipe.language)
        self._verified: set[str] = set()

    @classmethod
    def find(cls, data: StrPath) -> "Prepared | None":
        """Open a prepared folder by its path or its name, if there is one."""
        folders = [Path(data)]
        if Path(data).name == data:
            folders.append(default_folder(str(data)))
        return next((cls(folder) for folder in folders if (folder / MANIFEST).is_file()), None)

    @classmethod
    def open(cls, data: StrPath) -> "Prepared":
        """Open a prepared folder by its path or its name, or say how to make it."""
        if prepared := cls.find(data):
            return prepared
        raise not_prepared(data)

    @property
    def test_split(self) -> str:
        """The rows to test a model from elsewhere on: all, if a data file named none for that."""
        rules = self.manifest.recipe
        has_own_test = "test" in self.splits and not rules.split_by_lot
        return WHOLE if rules.one_file and not has_own_test else "test"

    def summary(self, split: str) -> SplitSummary:
        self._parts(split)
        return self._whole_summary if split == WHOLE else self.splits[split]

    def read(self, split: str, columns: Sequence[str] | None = None) -> "pa.Table":
        import pyarrow as pa

        tables = []
        for part in self._parts(split):
            with self._file(part, columns) as file:
                tables.append(file.read(columns))
        return pa.concat_tables(tables)

    def rows(self, split: str, columns: Sequence[str] | None = None) -> Iterator[dict[str, Any]]:
        for part in self._parts(split):
            with self._file(part, columns) as file:
                for batch in file.iter_batches(_BATCH_ROWS, columns=columns):
                    yield from batch.to_pylist()

    def span_rows(self, split: str, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Give the rows whose answer has a place in its passage, and report the others."""
        summary = self.summary(split)
        left_out = sum(summary.without_span.values())
        if not left_out:
            return self.rows(split, columns)
        if left_out == summary.rows:
            raise QGBenchError(
                f"No answer in {self.name}'s {split} split is a span, as this needs."
            )
        share = f"{left_out:,} of {summary.rows:,}"
        log.warning("Left out of %s: %s rows, whose answers aren't spans.", split, share)
        rows = self.rows(split, list(dict.fromkeys([*columns, "answer_start"])))
        return (row for row in rows if row["answer_start"] is not None)

    def row(self, row_id: str | None, split: str | None = None) -> dict[str, Any]:
        """Find the row with that id, or with None the first row."""
        for name in [split] if split else self.splits:
            ids = self.read(name, ["id"])["id"].to_pylist()
            if row_id is None or row_id in ids:
                place = 0 if row_id is None else ids.index(row_id)
                return dict(self.read(name).slice(place, 1).to_pylist()[0])
        raise QGBenchError(
            f"{self.name} has no row with the id '{row_id}'. Its ids are like {ids[0]}."
        )

    def _parts(self, split: str) -> list[str]:
        """Name the stored splits that make up `split`."""
        if split == WHOLE and self.manifest.recipe.one_file:
            return list(self.splits)
        if split not in self.splits:
            raise unknown_name("split", split, self.splits)
        return [split]

    @cached_property
    def _whole_summary(self) -> SplitSummary:
        parts = list(self.splits.values())
        fingerprint = Fingerprint()
        for row in self.rows(WHOLE, ["paragraph", "question", "answer"]):
            fingerprint.add(**row)
        return SplitSummary(
            from_=parts[0].from_,
            rows=sum(part.rows for part in parts),
            dropped=_total(part.dropped for part in parts),
            bad_rows=[row for part in parts for row in part.bad_rows],
            fingerprint=str(fingerprint),
            standard=None,
            difference=None,
            sha256=None,
            repaired=_total(part.repaired for part in parts),
            without_span=_total(part.without_span for part in parts),
        )

    @contextmanager
    def _file(self, split: str, columns: Sequence[str] | None) -> Iterator["pq.ParquetFile"]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        path = self.folder / f"{split}.parquet"
        recorded = self.splits[split].sha256
        try:
            if recorded and split not in self._verified and sha256(path) != recorded:
                raise ValueError(f"its checksum isn't the one in {MANIFEST}, so it was changed")
            self._verified.add(split)
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                schema = file.schema_arrow
                if (schema.metadata or {}).get(KEY_FIELD) != self.manifest.key.encode():
                    raise ValueError(f"it doesn't belong with {MANIFEST}")
                if unknown := set(columns or ()) - set(schema.names):
                    raise unknown_name("column", min(unknown), schema.names)
                yield file
        except PermissionError:
            raise
        except (OSError, pa.ArrowException, ValueError) as error:
            raise QGBenchError(f"{path} can't be read: {error}. {PREPARED.remedy}") from None


def _total(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    return dict(sum(map(Counter, counts), Counter[str]()))


def not_prepared(data: StrPath) -> QGBenchError:
    """Make the error for a name or a path that should be prepared data."""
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
    """Load one split of a prepared data set, given by name or folder, as a DataFrame."""
    table = Prepared.open(data).read(split, None if columns is None else listed(columns))
    frame: pd.DataFrame = table.to_pandas()
    return frame
