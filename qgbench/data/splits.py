"""The rules that carve a split out of a source's rows."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from qgbench.data.rows import Drop, Row
from qgbench.data.source_files import SourceFiles
from qgbench.data.sources.dispatch import read_rows
from qgbench.data.sources.zhou import traced_rows
from qgbench.io.spool import Spool


class Splits:
    """A recipe's splits. A source that serves several of them is still parsed once."""

    def __init__(self, sources: SourceFiles) -> None:
        self.recipe, self.sources = sources.recipe, sources
        self._spooled: dict[tuple[str, bool], Spool[Row | Drop]] = {}

    def rows(self, name: str) -> Iterator[Row | Drop]:
        split, seed = self.recipe.splits[name], self.recipe.seed
        siblings = [other for other in self.recipe.splits.values() if other.source == split.source]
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
        elif split.documents:
            low, high = split.documents
            ranges = sorted({other.documents for other in siblings if other.documents})
            shares = _document_shares(rows, seed, ranges)
            # A dropped row belongs to no document, and is counted in the first split.
            first = ranges[0][0]
            rows = (
                r for r in rows if low <= (shares[_key(r)] if isinstance(r, Row) else first) < high
            )
        return _without_repeats(rows)


def _hash(seed: int, text: str) -> int:
    data = f"{seed}:{text}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(data).digest()[:8])


def _key(row: Row) -> int:
    """Paragraphs that differ only in case or spacing are the same paragraph."""
    return _hash(0, " ".join(row.paragraph.lower().split()))


def _document_shares(
    rows: Iterable[Row | Drop], seed: int, ranges: list[tuple[float, float]]
) -> dict[int, float]:
    """Shuffle the documents, and give each paragraph its document's place from 0 to 1.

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
    return {key: places[root(key)] for key in sizes}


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
