"""The test split's questions, saved as they come, since decoding it can take an hour."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qgbench.base.errors import QGBenchError, counted
from qgbench.base.progress import progress_bar, stopwatch
from qgbench.base.stored import DECODED
from qgbench.decoding.generator import CUT, Generator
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
    cut_passages: int = 0


def predict(generator: Generator, rows: Sequence[Row], checkpoint: str, path: Path) -> Decoded:
    done = Decoded(checkpoint, {}, 0, {})
    if path.exists() and (earlier := DECODED.read(path, Decoded)).checkpoint == checkpoint:
        log.info("Resuming after test row %d.", len((done := earlier).questions))
    left = [row for row in rows if row["id"] not in done.questions]
    dropped = done.dropped_placeholders - generator.dropped_placeholders
    cut, elapsed = done.cut_passages - generator.cut_passages, stopwatch(**done.clocks)
    due, unsaved = time.monotonic() + min(SAVE_SECONDS, generator.seconds_at_risk), False
    try:
        with progress_bar("Decoding", len(rows), "row", len(done.questions)) as bar:
            for batch in generator.ask(left):
                done.questions |= {left[at]["id"]: best for at, (best, *_) in batch.items()}
                done.dropped_placeholders = dropped + generator.dropped_placeholders
                done.cut_passages, done.clocks = cut + generator.cut_passages, elapsed()
                bar.update(len(batch))
                unsaved |= bool(batch)
                if unsaved and len(done.questions) < len(rows) and time.monotonic() >= due:
                    unsaved, began = False, time.monotonic()
                    write_json(path, DECODED.table(done))
                    # At most a tenth of the time goes into saving.
                    pause = max(generator.seconds_at_risk, 9 * (time.monotonic() - began))
                    due = time.monotonic() + min(SAVE_SECONDS, pause)
    except (QGBenchError, KeyboardInterrupt):
        if unsaved:
            write_json(path, DECODED.table(done))
        raise
    if done.cut_passages:
        log.warning(CUT, counted(done.cut_passages, "passage"))
    return done
