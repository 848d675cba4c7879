"""The paragraphs that sets are scored on: a data set's, those of references, or the files' own."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError
from qgbench.data.lots import passage_key, seeded_hash
from qgbench.io.frames import as_file
from qgbench.io.table import Table, read_table
from qgbench.metrics.sets import Pair
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold, digest
from qgbench.scoring.gold_rule import DEFAULT_DATA, in_its_language
from qgbench.scoring.makers import Maker
from qgbench.scoring.predictions import with_flat_rows
from qgbench.scoring.references import read_references
from qgbench.scoring.request import Request
from qgbench.scoring.sets.pairs import Asked, read_pairs

_SEED = 1


@dataclass(frozen=True)
class Paragraphs:
    """Gold rows that are whole paragraphs, each with its pairs. Its id is its first row's."""

    gold: Gold
    pairs: list[list[Pair]]
    row_ids: list[list[str]]  # any of which names the paragraph

    @classmethod
    def of_split(cls, rows: Gold) -> Self:
        """Gather a data set's rows by paragraph, in the order of each one's first."""
        groups: dict[int, list[int]] = {}
        for row, paragraph in enumerate(rows.paragraphs or ()):
            groups.setdefault(passage_key(paragraph), []).append(row)
        members = list(groups.values())
        answers = rows.answers or []
        gold = rows.take([group[0] for group in members])
        return cls(
            replace(gold, passages=None, answers=None, answer_starts=None, tokenized=None),
            [[Pair(rows.questions[row][0], answers[row]) for row in group] for group in members],
            [[rows.ids[row] for row in group] for group in members],
        )

    @cached_property
    def texts(self) -> list[str]:
        """Each is empty where the references are lmqg's lines."""
        return self.gold.paragraphs or [""] * len(self.pairs)

    def select(self, places: Sequence[int]) -> Self:
        """Keep these paragraphs, and mark the result as a subset unless they are all."""
        pairs = [self.pairs[at] for at in places]
        return type(self)(self.gold.select(places), pairs, [self.row_ids[at] for at in places])

    def sample(self, size: int) -> list[int]:
        """Draw by a fixed lot, from each article in turn. A larger sample holds a smaller one."""
        if not 1 <= size <= len(self.pairs):
            raise QGBenchError(f"--sample takes a number from 1 to {len(self.pairs):,}.")
        titles = self.gold.titles or [""] * len(self.pairs)
        lots = [seeded_hash(_SEED, text or str(at)) for at, text in enumerate(self.texts)]
        drawn: Counter[str] = Counter()
        turns = {}
        for at in sorted(range(len(lots)), key=lots.__getitem__):
            turns[at] = drawn[titles[at]]
            drawn[titles[at]] += 1
        return sorted(sorted(turns, key=turns.__getitem__)[:size])


def choose_paragraphs(
    files: Sequence[Sequence[Asked]], maker: Maker | None, request: Request
) -> Paragraphs:
    """Take the gold that is named, or else an entry's. Without either, there is none."""
    names_gold = request.references is not None or request.names_data or maker
    if request.references is not None and request.names_data:
        raise QGBenchError("--references replaces --data, --split, --source and --column.")
    if request.text is not None and names_gold:
        raise QGBenchError("--text is for pairs that have no gold. Leave out one or the other.")
    if request.references is not None:
        return _of_references(read_references(request.references, None), request)
    if names_gold:
        return _of_data_set(files[0], maker, request)
    if request.text is not None:
        return of_text(request.text, request)
    rows = [row._replace(pairs=[]) for file in files for row in file]
    if lacking := next((row for row in rows if not row.paragraph), None):
        raise QGBenchError(
            f"{lacking.place}: nothing gives this row's paragraph. Add a context column, or name "
            "the gold with --data or --references."
        )
    # Sorted, so that the order of rows and of files changes no signature.
    return _gathered(sorted(rows, key=lambda row: (row.paragraph, row.title)), request)


def _of_data_set(rows: Sequence[Asked], maker: Maker | None, request: Request) -> Paragraphs:
    """Read the split that is named, or else the first that has the first row's paragraph."""
    named = request.data if request.data is not None else maker.data if maker else DEFAULT_DATA
    split = request.split or (maker.split if maker else None)
    with as_file(named) as path:
        data_set = DataSet(path, listed(request.source), request.columns, request.language)
        candidates = [split] if split else dict.fromkeys([data_set.usual_split, *data_set.splits])
        for name in candidates:
            gold = data_set.gold(name)
            if gold.ids and (split or _holds(gold, rows[0])):
                return Paragraphs.of_split(gold)
    raise QGBenchError(
        f"{rows[0].place}: its paragraph isn't in {data_set.name}. Check --data and --split, or "
        "leave them out to score without gold pairs."
    )


def _holds(gold: Gold, row: Asked) -> bool:
    if row.paragraph:
        return passage_key(row.paragraph) in map(passage_key, dict.fromkeys(gold.paragraphs or ()))
    return row.id is None or row.id in gold.ids


def _of_references(tables: Sequence[Table], request: Request) -> Paragraphs:
    rows: list[Asked] = []
    for table in map(with_flat_rows, tables):
        own = read_pairs(table)[: table.filled_size]
        rows += [row._replace(id=row.id or f"line {at}") for at, row in enumerate(own, 1)]
    for row in rows:
        if not (row.pairs and all(pair.question and pair.answer for pair in row.pairs)):
            raise QGBenchError(
                f"{row.place}: a gold pair needs a question and an answer. To score single "
                "questions against references, pass --protocol row."
            )
    return _gathered(rows, request)


def of_text(text: Iterable[str | Mapping[str, str]], request: Request) -> Paragraphs:
    """Make gold rows that have no pairs."""
    if isinstance(text, str | os.PathLike):
        raise QGBenchError("text takes paragraphs. For a file's, give qgbench.paragraphs(FILE).")
    table = read_table(text, "text")
    name = table.column("title")
    rows = [
        Asked(place, [], paragraph, title=str(row.get(name) or "") if name else "")
        for (place, row), paragraph in zip(table.records, table.passages(), strict=True)
        if paragraph.strip()
    ]
    return _gathered(rows, request)


def _gathered(rows: Sequence[Asked], request: Request) -> Paragraphs:
    """Make gold rows of those that a user gave."""
    groups: dict[object, list[Asked]] = {}
    for row in rows:
        groups.setdefault(passage_key(row.paragraph) if row.paragraph else row.id, []).append(row)
    if not groups:
        raise QGBenchError("There is no paragraph to score against. Give at least one.")
    firsts = [group[0] for group in groups.values()]
    pairs = [[pair for row in group for pair in row.pairs] for group in groups.values()]
    texts = [row.paragraph for row in firsts]
    ids = [row.id or f"paragraph {at}" for at, row in enumerate(firsts, 1)]
    written = [" ".join([text, *map(str, own)]) for text, own in zip(texts, pairs, strict=True)]
    gold = Gold(
        data=None,
        split=None,
        fingerprint=digest(" ".join(text.split()) for text in written),
        ids=ids,
        questions=[tuple(pair.question for pair in own) for own in pairs],
        titles=[row.title for row in firsts],
        paragraphs=texts if all(texts) else None,
    )
    return Paragraphs(in_its_language(gold, request), pairs, [[each] for each in ids])
