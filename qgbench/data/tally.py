"""Accounts for every row of a split, and checks the split against its recipe."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from qgbench.base import limits
from qgbench.base.errors import QGBenchError, counted
from qgbench.data.rows import UNANSWERABLE, Drop, Fingerprint, Row
from qgbench.data.splits import Splits
from qgbench.store.prepared import SplitSummary

LISTED_BAD_ROWS = 20


class Tally:
    """The counts of one split, which are complete once `kept` has been read to its end."""

    def __init__(self, splits: Splits, split: str) -> None:
        self._splits = splits
        self._expected = splits.rule(split)
        self.split = split
        self.rows = 0
        self.dropped: Counter[str] = Counter()
        self.repaired: Counter[str] = Counter()
        self.without_span: Counter[str] = Counter()
        self.bad: list[Drop] = []
        self.fingerprint = Fingerprint()

    def kept(self) -> Iterator[Row]:
        for row in self._splits.rows(self.split):
            if isinstance(row, Drop):
                self._count_dropped(row)
            else:
                self._count_kept(row)
                yield row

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
            sha256=None,
            repaired=dict(self.repaired.most_common()),
            without_span=dict(self.without_span.most_common()),
        )

    def _count_kept(self, row: Row) -> None:
        self.rows += 1
        self.fingerprint.add(row.paragraph, row.question, row.answer)
        if row.note:
            notes = self.without_span if row.answer_start is None else self.repaired
            notes[row.note] += 1

    def _count_dropped(self, row: Drop) -> None:
        self.dropped[row.reason] += 1
        if row.fault:
            self.bad.append(row)
        if len(self.bad) > limits.MAX_ROWS:
            refuse_bad_rows([self], "That is over the limit. Check the file's columns.")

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
        if unanswerable := self.dropped[UNANSWERABLE]:
            what += f", and {unanswerable:,} unanswerable questions, as SQuAD 2.0 has"
        return (
            f"This isn't the standard {self.split} split of {self._splits.recipe.name}: {what}. "
            "Its results can't be compared with others'."
        )


def refuse_bad_rows(tallies: Iterable[Tally], remedy: str) -> None:
    """Raise an error that lists the first bad rows, if there are any."""
    bad = [row for tally in tallies for row in tally.bad]
    if not bad:
        return
    lines = [f"  id {row.id}: {row.reason}: {row.fault}" for row in bad[:LISTED_BAD_ROWS]]
    if unlisted := Counter(row.reason for row in bad[LISTED_BAD_ROWS:]):
        lines.append(f"  and more: {by_kind(dict(unlisted.most_common()))}")
    raise QGBenchError("\n".join([f"Found {counted(len(bad), 'bad row')}:", *lines, remedy]))


def by_kind(counts: Mapping[str, int]) -> str:
    """Word counts as in "3 × wrong offset, 1 × empty answer"."""
    return ", ".join(f"{count:,} × {kind}" for kind, count in counts.items())
