"""The rules that carve a split out of a source's rows."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from qgbench.base.errors import QGBenchError
from qgbench.data.lots import Lots, seeded_hash
from qgbench.data.recipes import WHOLE
from qgbench.data.rows import Drop, Row
from qgbench.data.source_files import SourceFiles
from qgbench.data.sources.dispatch import read_rows
from qgbench.data.sources.zhou import traced_rows
from qgbench.io.columns import split_named
from qgbench.io.spool import Spool
from qgbench.store.prepared import Split
from qgbench.text.language import language_of

Rows = Iterable[Row | Drop]


class Splits:
    """A recipe's splits. A source that serves several of them is still parsed once."""

    def __init__(self, sources: SourceFiles) -> None:
        self.recipe = sources.recipe
        self.sources = sources
        self._spooled: dict[tuple[str, bool], Spool[Row | Drop]] = {}
        self._lots: dict[str, Lots] = {}

    def rule(self, name: str) -> Split:
        """Give a split's rule. That of `WHOLE` takes every row of a data file."""
        if name == WHOLE:
            return Split(self.recipe.splits["test"].source)
        return self.recipe.splits[name]

    def rows(self, name: str) -> Iterator[Row | Drop]:
        """Give a split's rows in order, with those that are dropped from it."""
        split = self.rule(name)
        lines = self.sources.files(split.zhou_lines) if split.zhou_lines else []
        rows = self._source_rows(split, every_answer=bool(lines))
        if lines:
            ids = self.sources.files(split.zhou_ids) if split.zhou_ids else []
            rows = traced_rows(lines, ids, rows, name, split.rows)
        elif split.articles:
            rows = _articles(rows, *split.articles)
        elif split.half is not None:
            rows = (row for row in rows if seeded_hash(self.recipe.seed, row.id) % 2 == split.half)
        elif split.named:
            rows = (row for row in rows if _own_split(row) == name)
        elif split.documents:
            low, high = split.documents
            lots = self._lots_of(split, rows)
            # An id is checked before the lot, so that the draw doesn't decide what is a fault.
            return (row for row in _without_repeats(rows) if low <= lots.place(row) < high)
        return _without_repeats(rows)

    def _siblings(self, split: Split) -> list[Split]:
        return [other for other in self.recipe.splits.values() if other.source == split.source]

    def _source_rows(self, split: Split, every_answer: bool) -> Rows:
        rows = read_rows(self.sources.files(split.source), self.recipe, every_answer)
        if len(self._siblings(split)) == 1 and not split.documents:
            return rows
        return self._spooled.setdefault((split.source, every_answer), Spool(rows))

    def _lots_of(self, split: Split, rows: Rows) -> Lots:
        if split.source not in self._lots:
            if self.recipe.one_file:
                _refuse_some_named(rows)
            ranges = sorted({other.documents for other in self._siblings(split) if other.documents})
            language = language_of(self.recipe.language)
            self._lots[split.source] = Lots(rows, ranges, self.recipe.seed, language)
        return self._lots[split.source]


def _articles(rows: Rows, first: int, end: int | None = None) -> Iterator[Row | Drop]:
    for _, article in islice(groupby(rows, lambda row: row.title), first, end):
        yield from article


def _own_split(row: Row | Drop) -> str:
    name = split_named(row.split)
    if not name:
        place = row.place if isinstance(row, Row) else f"id {row.id}"
        raise QGBenchError(
            f"{place}: the split is {repr(row.split) if row.split else 'blank'}. Write train, dev, "
            "validation or test there. To ignore the column and split by lot, pass --column split="
        )
    return name


def _refuse_some_named(rows: Rows) -> None:
    """Refuse to draw lots for a file in which only later rows name their split."""
    kept = (row for row in rows if isinstance(row, Row))
    first = next(kept, None)
    if first and not first.split and (named := next((row for row in kept if row.split), None)):
        raise QGBenchError(
            f"{named.place} names its split, but {first.place} doesn't. Name one in every row. "
            "To ignore the column and split by lot, pass --column split="
        )


def _without_repeats(rows: Rows) -> Iterator[Row | Drop]:
    seen: set[str] = set()
    for row in rows:
        if isinstance(row, Drop):
            yield row
        elif row.id in seen:
            fault = f"{row.place}: an earlier row has the same id"
            yield Drop(row.id, "repeated id", fault, row.title, row.paragraph)
        else:
            seen.add(row.id)
            yield row
