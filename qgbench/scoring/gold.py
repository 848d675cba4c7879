"""What predictions are scored against, and how to get it from a data set."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from operator import sub
from pathlib import Path
from typing import Any, Self

from qgbench.data.recipes import bundled_names, canonical_name, load_recipe
from qgbench.data.sources import Sources
from qgbench.data.splits import split_rows
from qgbench.data.store import Prepared, not_prepared
from qgbench.data.tally import Tally, refuse_bad_rows
from qgbench.errors import unknown_name
from qgbench.files import StrPath
from qgbench.text.normalize import normalize


@dataclass(frozen=True)
class Gold:
    """Each list has an item per row, in data set order."""

    data: str | None
    split: str | None
    fingerprint: str
    ids: list[str]
    questions: list[tuple[str, ...]]  # as written
    passages: list[str] | None = None
    paragraphs: list[str] | None = None
    answers: list[str] | None = None
    answer_starts: list[int] | None = None  # within the passages
    answer_labels: list[str] | None = None  # entity types, which only prepared data has
    tokenized: list[tuple[str, ...]] | None = None  # the data set's own tokenised questions
    tokenize: bool = True
    keyword_queries: bool = False
    in_squad_train: bool = False  # so models that were trained on SQuAD have seen it
    standard: bool = False  # it has the fingerprint that its recipe expects
    difference: str | None = None  # why this isn't the recipe's standard split
    subset: str | None = None

    @cached_property
    def references(self) -> list[tuple[str, ...]]:
        return [tuple(map(self.clean, texts)) for texts in self.tokenized or self.questions]

    def clean(self, text: str) -> str:
        return normalize(text) if self.tokenize else " ".join(text.split())

    def select(self, rows: Sequence[int]) -> Self:
        if len(rows) == len(self.ids):
            return self
        columns: dict[str, Any] = {
            name: [column[row] for row in rows]
            for name, column in vars(self).items()
            if isinstance(column, list) and name != "references"
        }
        subset = f"{len(rows)}/{len(self.ids)}@{digest(map(str, rows))[:8]}"
        return replace(self, subset=subset, **columns)


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode(errors="replace")).hexdigest()[:16]


class DataSet:
    """Gold splits from a prepared folder if there is one, else straight from the source files."""

    def __init__(self, data: StrPath, source: Sequence[StrPath] = ()) -> None:
        prepared = Prepared.find(data)
        is_recipe = canonical_name(str(data)) in bundled_names() or Path(data).is_file()
        self._prepared = None if source and is_recipe else prepared
        if self._prepared:
            available = self._prepared.splits
        elif is_recipe:
            self._recipe = load_recipe(data)
            self._sources, available = Sources(self._recipe, source), self._recipe.splits
        else:
            raise not_prepared(data)
        self.splits = [name for name in ("test", "dev", "train") if name in available]

    def gold(self, split: str, labels: bool = False) -> Gold:
        if split not in self.splits:
            raise unknown_name("split", split, self.splits)
        if self._prepared:
            return prepared_gold(self._prepared, split, labels)
        tally = Tally(self._recipe, split)
        rows = [row.columns() for row in tally.keep(split_rows(self._recipe, self._sources, split))]
        refuse_bad_rows([tally], "Mend them, or score on data prepared with --skip-bad-rows.")
        columns = {name: [row[name] for row in rows] for name in (*_COLUMNS, *_OFFSETS)}
        return _gold(asdict(self._recipe), split, tally.summary(), columns)


_COLUMNS = ("id", "question", "reference", "passage", "paragraph", "answer")
_OFFSETS = ("answer_start", "passage_start")


def prepared_gold(prepared: Prepared, split: str, labels: bool = False) -> Gold:
    extra = ("passage_ner", "answer_token_start", "answer_token_end") if labels else ()
    columns = prepared.read(split, [*_COLUMNS, *_OFFSETS, *extra]).to_pydict()
    gold = _gold(prepared.manifest["recipe"], split, prepared.splits[split], columns)
    if not labels:
        return gold
    spans = zip(*(columns[name] for name in extra), strict=True)
    return replace(gold, answer_labels=[_answer_label(ner[start:end]) for ner, start, end in spans])


def _answer_label(labels: list[str]) -> str:
    """The entity type that covers at least half of the answer's tokens."""
    commonest = max(labels, key=lambda label: (labels.count(label), label != "O"))
    return commonest if commonest != "O" and 2 * labels.count(commonest) >= len(labels) else "none"


def _gold(
    recipe: dict[str, Any], split: str, summary: dict[str, Any], columns: dict[str, list[Any]]
) -> Gold:
    own, source = columns["reference"], recipe["splits"][split]["source"]
    return Gold(
        data=recipe["name"],
        split=split,
        fingerprint=summary["fingerprint"],
        ids=columns["id"],
        questions=[(question,) for question in columns["question"]],
        passages=columns["passage"],
        paragraphs=columns["paragraph"],
        answers=columns["answer"],
        answer_starts=list(map(sub, *(columns[name] for name in _OFFSETS))),
        tokenized=[(text,) for text in own] if own and all(own) else None,
        keyword_queries=recipe["keyword_queries"],
        in_squad_train=recipe["name"].startswith("squad") and source == "train",
        standard=bool(summary["standard"]),
        difference=summary["difference"],
    )
