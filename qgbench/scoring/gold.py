"""What predictions are scored against."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Self

from qgbench.metrics.metric import Metric
from qgbench.text.language import ENGLISH, Language


@dataclass(frozen=True)
class Gold:
    """Each list has an item per row, in data set order."""

    data: str | None
    split: str | None
    fingerprint: str
    ids: list[str]
    questions: list[tuple[str, ...]]  # as written; empty where there are no references
    has_ids: bool = True  # or else they are line numbers
    answers_digest: str | None = None  # covers what the fingerprint leaves out
    passages: list[str] | None = None
    paragraphs: list[str] | None = None
    answers: list[str] | None = None
    answer_starts: list[int | None] | None = None  # within the passages
    answer_labels: list[str] | None = None  # entity types, which only prepared data has
    tokenized: list[tuple[str, ...]] | None = None  # the data set's own tokenised questions
    tokenize: bool = True
    language: Language = ENGLISH
    keyword_queries: bool = False
    in_squad_train: bool = False  # so models that were trained on SQuAD have seen it
    standard: bool = False  # it has the fingerprint that its recipe expects
    difference: str | None = None  # why this isn't the recipe's standard split
    subset: str | None = None
    stripped: bool = False  # of residue, like the predictions
    notes: tuple[str, ...] = ()  # on rows that were mended or left out

    @cached_property
    def references(self) -> list[tuple[str, ...]]:
        return [tuple(map(self.clean, texts)) for texts in self.tokenized or self.questions]

    @cached_property
    def normalized(self) -> list[tuple[str, ...]]:
        return [tuple(map(self.language.normalize, texts)) for texts in self.references]

    def _column(self, name: str) -> list[str] | None:
        return {"passage": self.passages, "answer": self.answers}.get(
            name, self.paragraphs or self.passages
        )

    def offers(self, needs: Collection[str]) -> bool:
        return all(self.questions[0] if "reference" in n else self._column(n) for n in needs)

    def column(self, name: str, metric: Metric) -> Iterable[str]:
        """A field of every row's segment, in the form that the metric takes."""
        if name not in metric.needs:
            return repeat("")
        forms: dict[str, Any] = {
            "natural": str,
            "written": str,
            "tokenised": self.language.normalize,
            "scored": self.clean,
        }
        return map(forms[metric.text], self._column(name) or ())

    def clean(self, text: str) -> str:
        return self.language.normalize(text) if self.tokenize else " ".join(text.split())

    def select(self, rows: Sequence[int]) -> Self:
        if len(rows) == len(self.ids):
            return self
        subset = f"{len(rows)}/{len(self.ids)}@{digest(map(str, rows))[:8]}"
        return replace(self.take(rows), subset=subset)

    def take(self, rows: Sequence[int]) -> Self:
        columns: dict[str, Any] = {
            field.name: [column[row] for row in rows]
            for field in fields(self)
            if isinstance(column := getattr(self, field.name), list)
        }
        return replace(self, **columns)


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode(errors="replace")).hexdigest()[:16]
