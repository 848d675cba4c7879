"""A signature: everything besides the predictions that can change a score."""

from dataclasses import dataclass
from typing import Literal

from qgbench.store.format import Table

SETS = "set"  # the protocol of pairs whose answers the system chose


@dataclass(frozen=True)
class Subset:
    """The part of a split that was scored."""

    rows: int
    of: int
    digest: str  # of which rows they are

    def __str__(self) -> str:
        return f"{self.rows}/{self.of}@{self.digest}"


@dataclass(frozen=True, kw_only=True)
class Signature:
    """The conditions under which a score was measured. Its string is for people to quote."""

    data: str  # a data set's name, or else "references" or "passages"
    nonstandard: bool = False  # the split isn't the one that the data set's recipe expects
    fingerprint: str
    answers: str | None = None  # a digest of what the fingerprint leaves out
    split: str | None = None
    subset: Subset | None = None
    protocol: str = "row"
    language: str = "en"
    tokens: str
    lower_cased: bool = False  # even for the metrics that respect case
    residue: Literal["stripped", "kept"] | None = None  # None where there was none to strip
    scorer: int
    metrics: tuple[str, ...] = ()  # the models and packages that metrics depend on

    def __str__(self) -> str:
        fields = {
            "data": f"{self.data}(nonstandard)" if self.nonstandard else self.data,
            "fingerprint": self.fingerprint,
            "answers": self.answers,
            "split": self.split,
            "subset": self.subset,
            "protocol": self.protocol,
            "lang": None if self.language == "en" else self.language,
            "tok": self.tokens,
            "case": "lower" if self.lower_cased else None,
            "residue": self.residue,
            "qgbench-scorer": self.scorer,
        }
        parts = [f"{name}:{value}" for name, value in fields.items() if value]
        return "|".join([*parts, *self.metrics])

    def has_split_of(self, other: "Signature") -> bool:
        """Whether both were scored on the same split, as far as both record it."""
        if self.answers and other.answers and self.answers != other.answers:
            return False
        return self.fingerprint == other.fingerprint


def signature_table(text: str) -> Table:
    """Migrate a signature that was stored as its string. The earliest lack `answers`."""
    conditions, _, rest = text.partition("|qgbench-scorer:")
    scorer, *metrics = rest.split("|")
    fields = dict(part.split(":", 1) for part in conditions.split("|"))
    return {
        "data": fields["data"].removesuffix("(nonstandard)"),
        "nonstandard": fields["data"].endswith("(nonstandard)"),
        "fingerprint": fields["fingerprint"],
        "answers": fields.get("answers"),
        "split": fields.get("split"),
        "subset": _subset_table(fields["subset"]) if "subset" in fields else None,
        "language": fields.get("lang", "en"),
        "tokens": fields["tok"],
        "residue": fields.get("residue"),
        "scorer": int(scorer),
        "metrics": metrics,
    }


def _subset_table(text: str) -> Table:
    rows, of, digest = text.replace("@", "/").split("/")
    return {"rows": int(rows), "of": int(of), "digest": digest}
