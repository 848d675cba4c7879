"""The test split's questions, saved as they come, since decoding it can take an hour."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qgbench.base.progress import progress_bar, stopwatch
from qgbench.base.stored import DECODED
from qgbench.decoding.generator import Generator
from qgbench.io.files import write_json
from qgbench.models.base import Row

log = logging.getLogger(__name__)

SAVE_SECONDS = 60


@dataclass
class Decoded:
    checkpoint: str  # the checksum of the one that wrote the questions
    questions: dict[str, str]  # by id
    dropped_placeholders: int
    clocks: dict[str, float]


def predict(generator: Generator, rows: Sequence[Row], checkpoint: str, path: Path) -> Decoded:
    done = Decoded(checkpoint, {}, 0, {})
    if path.exists() and (earlier := DECODED.read(path, Decoded)).checkpoint == checkpoint:
        log.info("Resuming after test row %d.", len((done := earlier).questions))
    left = [row for row in rows if row["id"] not in done.questions]
    dropped = done.dropped_placeholders - generator.dropped_placeholders
    elapsed, saved_at = stopwatch(**done.clocks), time.monotonic()
    with progress_bar("Decoding", len(rows), "row", len(done.questions)) as bar:
        for batch in generator.ask(left):
            done.questions |= {left[at]["id"]: best for at, (best, *_) in batch.items()}
            done.dropped_placeholders, done.clocks = (
                dropped + generator.dropped_placeholders,
                elapsed(),
            )
            bar.update(len(batch))
            if len(done.questions) < len(rows) and time.monotonic() - saved_at >= SAVE_SECONDS:
                write_json(path, DECODED.table(done))
                saved_at = time.monotonic()
    return done
