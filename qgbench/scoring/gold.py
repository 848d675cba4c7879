"""What predictions are scored against."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from qgbench.store.signature import Subset
from qgbench.text.language import ENGLISH, Language

# A metric with either of these among its needs reads the gold questions.
REFERENCE_NEEDS = frozenset({"reference", "references"})


@dataclass(frozen=True)
class Gold:
    """The rows of a split, or references that were given. Each list has an item for each row."""

    data: str | None
    split: str | None
    fingerprint: str
    ids: list[str]
    questions: list[tuple[str, ...]]  # each is empty where there are no references
    has_ids: bool = True  # or else the ids are line numbers
    answers_digest: str | None = None  # covers what the fingerprint leaves out
    titles: list[str] | None = None
    paragraphs: list[str] | None = None
    passages: list[str] | None = None
    answers: list[str] | None = None
    answer_starts: list[int | None] | None = None  # within the passages
    answer_labels: list[str] | None = None  # entity types, which only prepared data has
    own_cells: list[dict[str, str]] | None = None  # of the columns that `--by` names
    tokenized: list[tuple[str, ...]] | None = None  # the data set's own tokenised questions
    language: Language = ENGLISH
    keyword_queries: bool = False
    standard: bool = False  # it has the fingerprint that its recipe expects
    difference: str | None = None  # why this isn't the recipe's standard split
    subset: Subset | None = None
    notes: tuple[str, ...] = ()  # on rows that were mended or left out

    # How both sides' text is treated.
    tokenize: bool = True
    as_written: bool = False  # nothing is stripped, mended or detokenised
    lost_case: bool = False  # on one side, so the metrics that respect case can't
    references_stripped: bool = False  # of residue
    # Copies share this, so that the rows' own texts are tokenised once for all systems.
    _tokens: dict[tuple[str, bool, str], str] = field(
        default_factory=dict, repr=False, compare=False
    )

    @property
    def has_references(self) -> bool:
        return bool(self.questions[0])

    @property
    def label(self) -> str:
        """What to call these rows in a message."""
        return f"the {self.split} split of {self.data}" if self.data else "the references"

    @cached_property
    def references(self) -> list[tuple[str, ...]]:
        """Each row's gold questions, in the form that is scored."""
        return [
            tuple(map(self.own_scored_form, texts)) for texts in self.tokenized or self.questions
        ]

    @cached_property
    def normalized(self) -> list[tuple[str, ...]]:
        """Each row's gold questions, tokenised even if they are scored as they are."""
        if self.tokenize:
            return self.references
        return [tuple(map(self.own_tokens, texts)) for texts in self.references]

    def scored_form(self, text: str) -> str:
        return self.normal_form(text) if self.tokenize else " ".join(text.split())

    def normal_form(self, text: str) -> str:
        language = self.language
        return language.normalize_as_written(text) if self.as_written else language.normalize(text)

    def own_scored_form(self, text: str) -> str:
        """Like `scored_form`, for a text of these rows, whose form is remembered."""
        return self.own_tokens(text) if self.tokenize else " ".join(text.split())

    def own_tokens(self, text: str) -> str:
        key = self.language.code, self.as_written, text
        if key not in self._tokens:
            self._tokens[key] = self.normal_form(text)
        return self._tokens[key]

    def column(self, need: str) -> list[str] | None:
        """Give the texts that a metric reads as "answer", "passage" or "paragraph"."""
        if need == "answer":
            return self.answers
        if need == "passage":
            return self.passages or self.paragraphs
        return self.paragraphs or self.passages

    def offers(self, needs: Collection[str]) -> bool:
        """Whether the rows have all that a metric needs."""
        return all(
            self.has_references if need in REFERENCE_NEEDS else self.column(need) for need in needs
        )

    def select(self, rows: Sequence[int]) -> Self:
        """Keep these rows, and mark the result as a subset unless they are all."""
        if len(rows) == len(self.ids):
            return self
        subset = Subset(len(rows), len(self.ids), digest(map(str, rows))[:8])
        return replace(self.take(rows), subset=subset)

    def take(self, rows: Sequence[int]) -> Self:
        """Give these rows in this order, with any repeats."""
        columns: dict[str, Any] = {}
        for each in fields(self):
            column = getattr(self, each.name)
            if isinstance(column, list):
                columns[each.name] = [column[row] for row in rows]
        return replace(self, **columns)


def digest(texts: Iterable[str]) -> str:
    """Hash texts to sixteen hexadecimal digits."""
    return hashlib.sha256("\n".join(texts).encode(errors="replace")).hexdigest()[:16]
