"""Splitting rows by lot, so that no title, paragraph or passage is on two sides."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from qgbench.data.rows import Drop, Row
from qgbench.text.language import Language

Shares = tuple[float, float]  # a range within 0 to 1


def seeded_hash(seed: int, text: str) -> int:
    data = f"{seed}:{text}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(data).digest()[:8])


class Lots:
    """Shuffles the documents, and gives each row its document's place from 0 to 1.

    A document is the paragraphs that share a title, or a sentence that is asked about. With too
    few of those to split, titles are ignored.
    """

    def __init__(
        self, rows: Iterable[Row | Drop], ranges: Sequence[Shares], seed: int, language: Language
    ) -> None:
        self._seed = seed
        self._first_of_title: dict[str, int] = {}
        first_of_passage: dict[int, int] = {}
        sizes: Counter[int] = Counter()  # the rows of each paragraph
        by_passage = _Groups()
        by_passage_and_title = _Groups()
        for row in rows:
            if isinstance(row, Drop):
                continue
            paragraph = _paragraph_key(row)
            sizes[paragraph] += 1
            for passage in _passage_keys(row, language):
                other = first_of_passage.setdefault(passage, paragraph)
                by_passage.join(paragraph, other)
                by_passage_and_title.join(paragraph, other)
            if row.title:
                other = self._first_of_title.setdefault(row.title, paragraph)
                by_passage_and_title.join(paragraph, other)

        enough = len({by_passage_and_title.root(key) for key in sizes}) >= len(ranges)
        groups = by_passage_and_title if enough else by_passage
        documents: Counter[int] = Counter()
        for paragraph, size in sizes.items():
            documents[groups.root(paragraph)] += size
        places = _places(documents, ranges, seed)
        self._by_paragraph = {key: places[groups.root(key)] for key in sizes}
        self._all_places = list(places.values()) or [ranges[0][0]]

    def place(self, row: Row | Drop) -> float:
        """A dropped row goes with its paragraph or its title. If neither is kept, it is drawn."""
        for paragraph in (_paragraph_key(row), self._first_of_title.get(row.title)):
            if paragraph in self._by_paragraph:
                return self._by_paragraph[paragraph]
        lot = seeded_hash(self._seed, row.title or str(row.paragraph or row.id))
        return self._all_places[lot % len(self._all_places)]


class _Groups:
    """Disjoint sets of keys, each known by its smallest."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def root(self, key: int) -> int:
        while key in self._parents:
            parent = self._parents[key]
            self._parents[key] = self._parents.get(parent, parent)  # a shorter way for next time
            key = parent
        return key

    def join(self, one: int, other: int) -> None:
        low, high = sorted([self.root(one), self.root(other)])
        if low != high:
            self._parents[high] = low


def _places(documents: Counter[int], ranges: Sequence[Shares], seed: int) -> dict[int, float]:
    """Lay the documents end to end in a shuffled order, and give each its middle."""
    order = sorted(documents, key=lambda document: seeded_hash(seed, str(document)))
    total = documents.total()
    places = {}
    before = 0
    for document in order:
        places[document] = (before + documents[document] / 2) / total
        before += documents[document]
    filled = all(any(low <= place < high for place in places.values()) for low, high in ranges)
    if filled or len(order) < len(ranges):
        return places
    # However few or uneven the documents, each range gets one, and the first range the largest.
    first_start, *other_starts = (low for low, _ in ranges)
    smallest = sorted(order, key=documents.__getitem__)
    return dict.fromkeys(order, first_start) | dict(zip(smallest, other_starts, strict=False))


def _paragraph_key(row: Row | Drop) -> int:
    """Paragraphs that differ only in case or spacing are the same paragraph."""
    return seeded_hash(0, " ".join(str(row.paragraph).lower().split()))


def _passage_keys(row: Row, language: Language) -> list[int]:
    """Give a key for each sentence of the passage, or one for a passage that the source set."""
    start, end = row.passage_span(language)
    spans = [(start, end)]
    if row.answer_start is not None and not row.passage:
        sentences = language.sentence_spans(row.paragraph)
        spans = [(first, last) for first, last in sentences if first < end and start < last]
    return [passage_key(row.paragraph[first:last]) for first, last in spans]


def passage_key(passage: str) -> int:
    """Passages with the same letters and digits are the same passage."""
    plain = unicodedata.normalize("NFC", passage).casefold()
    return seeded_hash(0, re.sub(r"\W+", "", plain) or plain)
