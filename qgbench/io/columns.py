"""The one table of column names: which column of a user's table plays which role."""

import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from qgbench.base.errors import QGBenchError, some, unknown_name
from qgbench.io.fields import Record, find_field, plain_name

# Each role's names, from the likeliest on. The first that a table has is taken. Names in one
# string rank equally, so a table that has two of them is refused until the user chooses.
NAMES = {
    "id": ["id", "qid", "question_id"],
    "title": ["title"],
    "split": ["split"],
    # Beside a paragraph, "passage" is a part of it, as in prepared data.
    "context": ["context paragraph", "passage", "paragraph_raw", "contexts", "reference_contexts"],
    "sentence": ["source", "sentence", "src", "passage"],
    "highlighted": ["paragraph_answer", "sentence_answer"],  # the answer is between <hl> marks
    "answer": ["answer answers answer_text answers.text", "answer_raw", "answer_span"],
    "answer_start": ["answer_start answer_offset answers.answer_start"],
    "question": ["question", "questions", "user_input"],
    "prediction": ["prediction", "generated_question generated_text hypothesis output"],
    "reference": [
        "reference",
        "references",
        "reference_raw",
        "reference_question",
        "ref",
        "refs",
        "gold_question",
        "gold",
        "target",
        "ground_truth",
    ],
    "rank": ["rank"],
    "system": ["system", "model", "model_name", "source"],
}
KNOWN_NAMES = frozenset(
    name for groups in NAMES.values() for group in groups for name in group.split()
)

_HEADERS_KEPT = 64
_SPLIT_SPELLINGS = {
    "train": ("train", "training"),
    "dev": ("dev", "development", "val", "valid", "validation"),
    "test": ("test", "testing"),
}


class MissingColumn(QGBenchError):
    """A table has no column for a role that is needed."""


@dataclass(frozen=True)
class Columns:
    """Finds each role's column: the one that the user chose, or else one with a usual name."""

    chosen: Mapping[str, str] = field(default_factory=dict)  # an empty name means "none"
    # For messages: the flag that chooses a role's column, where it isn't --column ROLE=NAME.
    flags: Mapping[str, str] = field(default_factory=dict)
    # Most rows have the same names as the one before, so what was found for them is kept.
    _found: dict[object, dict[str, str]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def check_roles(self, roles: Collection[str]) -> None:
        """Refuse a choice for any role but those that the command uses."""
        if unknown := self.chosen.keys() - set(roles):
            raise unknown_name("column role", min(unknown), roles)

    def find(self, header: Record, role: str) -> str | None:
        """Name the column that plays `role`, among the keys of `header`."""
        if role in self.chosen:
            name = self.chosen[role]
            return find_field(header, [name], self._flag(role)) if name else None
        for group in NAMES[role]:
            names = [name for name in group.split() if name not in self.chosen.values()]
            if found := find_field(header, names, self._flag(role)):
                return found
        return None

    def require(self, header: Record, role: str) -> str:
        """Like `find`, for a column that must be there."""
        if found := self.find(header, role):
            return found
        raise MissingColumn(
            f"{header.place}: there is no {self.chosen.get(role, role)!r} field, only "
            f"{some([repr(name) for name in header.value], 12)}. Name it with {self._flag(role)}."
        )

    def names(self, record: Record, roles: Collection[str]) -> dict[str, str]:
        """Name a record's columns by role, for those of `roles` that it has."""
        key = tuple(roles), tuple(record.value)
        if key not in self._found:
            if len(self._found) == _HEADERS_KEPT:
                self._found.clear()
            found = {role: self.find(record, role) for role in roles}
            self._found[key] = {role: name for role, name in found.items() if name}
        return self._found[key]

    def values(self, record: Record, roles: Collection[str]) -> dict[str, Any]:
        """Give a record's cells by role, for those of `roles` that it has."""
        return {role: record.value[name] for role, name in self.names(record, roles).items()}

    def _flag(self, role: str) -> str:
        return self.flags.get(role, f"--column {role}=NAME")


def plain_names(*roles: str) -> set[str]:
    """Give every usual name of these roles, as `plain_name` spells it."""
    return {plain_name(name) for role in roles for group in NAMES[role] for name in group.split()}


def split_named(name: str | None) -> str | None:
    """Translate a table's name for a split, such as "validation", into train, dev or test."""
    spelling = plain_name(unicodedata.normalize("NFKC", name or ""))
    return next((split for split, known in _SPLIT_SPELLINGS.items() if spelling in known), None)
