"""The test split's questions, saved as they come, since decoding it can take an hour."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from qgbench.files import write_json
from qgbench.models.base import Row
from qgbench.progress import progress_bar
from qgbench.stored import read_stored
from qgbench.training.checkpoints import stored_checksum
from qgbench.training.decoding import ranked, rows_at_once, search_rows
from qgbench.training.folder import RunFolder
from qgbench.training.hardware import Hardware, stopwatch
from qgbench.training.system import System

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
SAVE_SECONDS = 60


@dataclass
class Decoded:
    checkpoint: str  # the checksum of the one that wrote the questions
    questions: dict[str, str]  # by id
    dropped_placeholders: int
    clocks: dict[str, float]


def predict(
    system: System, rows: Sequence[Row], folder: RunFolder, hardware: Hardware, penalty: float
) -> Decoded:
    """The system must hold the folder's best checkpoint."""
    settings, _, codec, model = system
    done = _earlier(folder)
    left = [row for row in rows if row["id"] not in done.questions]
    codec.dropped_placeholders = done.dropped_placeholders
    elapsed, saved_at = stopwatch(**done.clocks), time.monotonic()
    searched = search_rows(model, codec, left, settings.training, hardware, penalty)
    with progress_bar("Decoding", len(rows), "row", len(done.questions)) as bar:
        for count, (index, found) in enumerate(searched, 1):
            row, best = left[index], ranked(found, penalty)
            done.questions[row["id"]] = codec.decode(row, best[0].ids) if best else ""
            done.dropped_placeholders, done.clocks = codec.dropped_placeholders, elapsed()
            bar.update()
            # Saved only then, the rows that are left fall into the batches of an unbroken run.
            batch_ends = count % rows_at_once(model, settings.training, hardware) == 0
            if batch_ends and time.monotonic() - saved_at >= SAVE_SECONDS:
                write_json(folder.decoded, {"format_version": FORMAT_VERSION, **asdict(done)})
                saved_at = time.monotonic()
    return done


def _earlier(folder: RunFolder) -> Decoded:
    checkpoint = stored_checksum(folder.best)
    if folder.decoded.exists():
        done = read_stored(folder.decoded, Decoded, FORMAT_VERSION, "Delete it, and run again.")
        if done.checkpoint == checkpoint:
            log.info("Resuming after test row %d.", len(done.questions))
            return done
    return Decoded(checkpoint, {}, 0, {})
