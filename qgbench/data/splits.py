"""The rules that carve a split out of a source's rows."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import Split, split_named
from qgbench.data.rows import Drop, Row
from qgbench.data.source_files import SourceFiles
from qgbench.data.sources.dispatch import read_rows
from qgbench.data.sources.zhou import traced_rows
from qgbench.io.spool import Spool

WHOLE = "all"


class Splits:
    """A recipe's splits. A source that serves several of them is still parsed once."""

    def __init__(self, sources: SourceFiles) -> None:
        self.recipe, self.sources = sources.recipe, sources
        self._spooled: dict[tuple[str, bool], Spool[Row | Drop]] = {}

    def rule(self, name: str) -> Split:
        """`WHOLE` is every row of a data file."""
        return (
            Split(self.recipe.splits["test"].source) if name == WHOLE else self.recipe.splits[name]
        )

    def rows(self, name: str) -> Iterator[Row | Drop]:
        split, splits, seed = self.rule(name), self.recipe.splits, self.recipe.seed
        siblings = [other for other in splits.values() if other.source == split.source]
        lines = self.sources.files(split.zhou_lines) if split.zhou_lines else []
        rows: Iterable[Row | Drop] = read_rows(
            self.sources.files(split.source), self.recipe, bool(lines)
        )
        if len(siblings) > 1 or split.documents:
            rows = self._spooled.setdefault((split.source, bool(lines)), Spool(rows))
        if lines:
            ids = self.sources.files(split.zhou_ids) if split.zhou_ids else []
            rows = traced_rows(lines, ids, rows, name, split.rows)
        elif split.articles:
            start, end = (*split.articles, None)[:2]
            articles = islice(groupby(rows, lambda row: row.title), start, end)
            rows = (row for _, article in articles for row in article)
        elif split.half is not None:
            rows = (row for row in rows if _hash(seed, row.id) % 2 == split.half)
        elif split.named:
            rows = (row for row in rows if _own_split(row) == name)
        elif split.documents:
            low, high = split.documents
            ranges = sorted({other.documents for other in siblings if other.documents})
            share = _document_shares(rows, seed, ranges)
            rows = (row for row in rows if low <= share(row) < high)
        return _without_repeats(rows)


def _own_split(row: Row | Drop) -> str:
    if not (name := split_named(row.split)):
        raise QGBenchError(
            f"{row.place if isinstance(row, Row) else f'id {row.id}'}: the split is {row.split!r}. "
            "Write train, dev, validation or test there, or leave out --column split."
        )
    return name


def _hash(seed: int, text: str) -> int:
    data = f"{seed}:{text}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(data).digest()[:8])


def _key(row: Row | Drop) -> int:
    """Paragraphs that differ only in case or spacing are the same paragraph."""
    return _hash(0, " ".join(str(row.paragraph).lower().split()))


def _document_shares(
    rows: Iterable[Row | Drop], seed: int, ranges: list[tuple[float, float]]
) -> Callable[[Row | Drop], float]:
    """Shuffle the documents, and give each row its document's place from 0 to 1.

    A document is a title's paragraphs, or one untitled paragraph. Titles that share a paragraph
    are one document. With too few of those to split, every paragraph is a document.
    """
    sizes: Counter[int] = Counter()
    parents: dict[int, int] = {}
    first_of_title: dict[str, int] = {}

    def root(key: int) -> int:
        while (parent := parents.get(key, key)) != key:
            parents[key], key = parents.get(parent, parent), parent
        return key

    for row in rows:
        if isinstance(row, Row):
            sizes[key := _key(row)] += 1
            if row.title:
                joined = sorted([root(key), root(first_of_title.setdefault(row.title, key))])
                parents[joined[1]] = joined[0]
    if len({root(key) for key in sizes}) < len(ranges):
        parents.clear()
    documents: Counter[int] = Counter()
    for key, size in sizes.items():
        documents[root(key)] += size

    order = sorted(documents, key=lambda document: _hash(seed, str(document)))
    places, before, total = {}, 0, sizes.total()
    for document in order:
        places[document] = (before + documents[document] / 2) / total
        before += documents[document]
    # However few or uneven the documents, each range gets one, and the first range the largest.
    filled = all(any(low <= place < high for place in places.values()) for low, high in ranges)
    if not filled and len(order) >= len(ranges):
        starts = [low for low, _ in ranges]
        smallest = sorted(order, key=documents.__getitem__)
        places = dict.fromkeys(order, starts[0]) | dict(zip(smallest, starts[1:], strict=False))
    shares = {key: places[root(key)] for key in sizes}

    def share(row: Row | Drop) -> float:
        """A dropped row goes with its paragraph or its title. If neither is kept, by lot."""
        key = (
            _key(row)
            if isinstance(row, Row) or _key(row) in shares
            else first_of_title.get(row.title)
        )
        if key is not None:
            return shares[key]
        lot = _hash(seed, row.title or str(row.paragraph or row.id))
        return places[order[lot % len(order)]] if order else ranges[0][0]

    return share


def _without_repeats(rows: Iterable[Row | Drop]) -> Iterator[Row | Drop]:
    seen: set[str] = set()
    for row in rows:
        if isinstance(row, Row) and row.id in seen:
            fault = f"{row.place}: an earlier row of this split has the same id"
            yield Drop(row.id, "repeated id", fault)
        else:
            yield row
            if isinstance(row, Row):
                seen.add(row.id)
