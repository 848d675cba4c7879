"""Accounts for every row of a split, and checks the split against its recipe."""

from collections import Counter
from collections.abc import Iterable, Iterator

from qgbench.base import limits
from qgbench.base.errors import QGBenchError, counted
from qgbench.data.manifest import SplitSummary
from qgbench.data.rows import Drop, Fingerprint, Row
from qgbench.data.splits import Splits

LISTED_BAD_ROWS = 20


class Tally:
    def __init__(self, splits: Splits, split: str) -> None:
        self._splits, self._recipe, self.split = splits, splits.recipe, split
        self._expected = splits.rule(split)
        self.rows = 0
        self.dropped: Counter[str] = Counter()
        self.repaired: Counter[str] = Counter()
        self.without_span: Counter[str] = Counter()
        self.bad: list[Drop] = []
        self.fingerprint = Fingerprint()

    def kept(self) -> Iterator[Row]:
        for row in self._splits.rows(self.split):
            if isinstance(row, Row):
                self.rows += 1
                self.fingerprint.add(row)
                if row.note:
                    (self.without_span if row.answer_start is None else self.repaired)[
                        row.note
                    ] += 1
                yield row
            else:
                self.dropped[row.reason] += 1
                if row.fault:
                    self.bad.append(row)
                if len(self.bad) > limits.MAX_ROWS:
                    refuse_bad_rows([self], "That is over the limit. Check the file's columns.")

    def summary(self) -> SplitSummary:
        expected = self._expected.fingerprint
        return SplitSummary(
            from_=self._splits.sources.used_by(self._expected),
            rows=self.rows,
            dropped=dict(self.dropped.most_common()),
            bad_rows=[{"id": row.id, "reason": row.reason} for row in self.bad],
            fingerprint=str(self.fingerprint),
            standard=expected == str(self.fingerprint) if expected else None,
            difference=self._difference(),
            repaired=dict(self.repaired.most_common()),
            without_span=dict(self.without_span.most_common()),
        )

    def _difference(self) -> str | None:
        expected = self._expected
        if expected.rows not in (None, self.rows):
            what = f"it has {counted(self.rows, 'row')}, not {expected.rows:,}"
        elif expected.fingerprint not in (None, str(self.fingerprint)):
            what = (
                f"its text or row order differs (fingerprint {self.fingerprint}, "
                f"not {expected.fingerprint})"
            )
        else:
            return None
        if unanswerable := self.dropped["unanswerable"]:
            what += f", and {unanswerable:,} unanswerable questions, as SQuAD 2.0 has"
        return (
            f"This isn't the standard {self.split} split of {self._recipe.name}: {what}. "
            "Its results can't be compared with others'."
        )


def refuse_bad_rows(tallies: Iterable[Tally], remedy: str) -> None:
    if bad := [row for tally in tallies for row in tally.bad]:
        lines = [f"  id {row.id}: {row.reason}: {row.fault}" for row in bad[:LISTED_BAD_ROWS]]
        if len(bad) > LISTED_BAD_ROWS:
            reasons = Counter(row.reason for row in bad[LISTED_BAD_ROWS:]).most_common()
            lines.append("  and more: " + ", ".join(f"{n:,} × {reason}" for reason, n in reasons))
        raise QGBenchError("\n".join([f"Found {counted(len(bad), 'bad row')}:", *lines, remedy]))
