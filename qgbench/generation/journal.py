"""Questions saved as they come, so that a command that was killed needn't ask for them again."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from qgbench.base.errors import QGBenchError, counted
from qgbench.base.stored import JOURNAL
from qgbench.decoding.generator import Generator
from qgbench.models.base import Row
from qgbench.scoring.gold import digest

log = logging.getLogger(__name__)

_OPENING = '{"format_version": '


class Journal:
    """A line for each batch. A row's key covers `model`, so those of other settings don't count."""

    def __init__(self, path: Path, model: str) -> None:
        self._path, self._model, self._known = path, model, dict[str, list[str]]()
        lines = path.read_text(errors="replace").split("\n") if path.exists() else []
        if not all(_OPENING.startswith(line.strip("\0")[: len(_OPENING)]) for line in lines):
            raise QGBenchError(f"{path} isn't qgbench's. {JOURNAL.remedy}")
        for line in lines:
            with suppress(ValueError):  # a kill may have cut it short
                JOURNAL.check(path, (batch := json.loads(line))["format_version"])
                self._known |= batch["questions"]

    def ask(
        self, generator: Generator, rows: Sequence[Row], wanted: int
    ) -> Iterator[dict[int, list[str]]]:
        keys = [
            digest([self._model, str(wanted), r["paragraph"], r["answer"], str(r["answer_start"])])
            for r in rows
        ]
        if done := {at: self._known[key] for at, key in enumerate(keys) if key in self._known}:
            log.info("Resuming after %s.", counted(len(done), "answer"))
            yield done
        left = [at for at in range(len(rows)) if at not in done]
        for batch in generator.ask([rows[at] for at in left], wanted):
            saved = {keys[left[at]]: texts for at, texts in batch.items()}
            if saved:
                with self._path.open("a") as file:
                    file.write(
                        "\n" + json.dumps({"format_version": JOURNAL.version, "questions": saved})
                    )
            yield {left[at]: texts for at, texts in batch.items()}
