"""The one loop that puts rows through a generator, and keeps what it has so far."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from qgbench.base.errors import counted, some
from qgbench.base.progress import stopwatch
from qgbench.decoding.generator import Generator, Reply
from qgbench.models.base import Row
from qgbench.store.journal import Batch, append_batch, read_journal

log = logging.getLogger(__name__)


class Journal(NamedTuple):
    """Where to keep the questions, and how to tell which of those kept are still wanted."""

    path: Path
    generator: str  # it changes with whatever would change the questions
    key: Callable[[Row], str]


class Predictor:
    """Asks a generator about rows. Its counts include the work that the journal had kept."""

    def __init__(self, generator: Generator, journal: Journal | None, wanted: int = 1) -> None:
        self._generator = generator
        self._journal = journal
        self._wanted = wanted
        self._kept: dict[str, list[str]] = {}
        self.cut_passages = 0
        self.dropped_placeholders = 0
        self.clocks = {"seconds": 0.0, "processor_seconds": 0.0}
        self.unanswered: list[tuple[str, str]] = []  # each row's id, and why it has no question
        if journal:
            for batch in read_journal(journal.path):
                if batch.generator == journal.generator:
                    self._kept |= batch.questions
                    self._count(batch)
        if self._kept:
            log.info("Resuming after %s.", counted(len(self._kept), "row"))

    def predict(self, rows: Sequence[Row], advance: Callable[[int], object]) -> list[list[str]]:
        """Return each row's questions, the best first. `advance` is told of the rows done."""
        keys = [self._journal.key(row) if self._journal else "" for row in rows]
        replies = {at: Reply(self._kept[key]) for at, key in enumerate(keys) if key in self._kept}
        advance(len(replies))
        left = [at for at in range(len(rows)) if at not in replies]
        elapsed = stopwatch()
        before = elapsed()
        for answered in self._generator.ask([rows[at] for at in left], self._wanted):
            new = {left[index]: reply for index, reply in answered.items()}
            now = elapsed()
            self._keep(new, keys, {name: now[name] - before[name] for name in now})
            before = now
            replies |= new
            advance(len(new))
        for at, row in enumerate(rows):
            if not replies[at].questions:
                reason = replies[at].failure or "the model wrote nothing"
                self.unanswered.append((row["id"], reason))
        return [replies[at].questions for at in range(len(rows))]

    def _keep(
        self, replies: Mapping[int, Reply], keys: Sequence[str], clocks: dict[str, float]
    ) -> None:
        batch = Batch(
            generator=self._journal.generator if self._journal else "",
            # A row that failed is left out, so that the next try asks about it again.
            questions={
                keys[at]: each.questions for at, each in replies.items() if not each.failure
            },
            cut_passages=sum(each.cut for each in replies.values()),
            dropped_placeholders=sum(each.dropped_placeholders for each in replies.values()),
            clocks=clocks,
        )
        self._count(batch)
        if self._journal and batch.questions:
            append_batch(self._journal.path, batch)

    def _count(self, batch: Batch) -> None:
        self.cut_passages += batch.cut_passages
        self.dropped_placeholders += batch.dropped_placeholders
        for name in self.clocks:
            self.clocks[name] += batch.clocks.get(name, 0)

    def describe_unanswered(self) -> str:
        """Name the rows that got no question, and the commonest cause."""
        ids = [row_id for row_id, _ in self.unanswered]
        ((reason, times),) = Counter(reason for _, reason in self.unanswered).most_common(1)
        cause = reason if times == len(ids) else f"for {times:,} of them, {reason}"
        return f"There is no question for {counted(len(ids), 'row')} ({some(ids)}): {cause}."

    def report(self) -> None:
        """Warn of the rows that were cut, and of those that got no question."""
        if self.cut_passages:
            passages = counted(self.cut_passages, "passage")
            log.warning("To fit the model's window, %s had to be cut around the answer.", passages)
        if self.unanswered:
            log.warning("%s", self.describe_unanswered())
