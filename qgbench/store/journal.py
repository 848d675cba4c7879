"""Questions saved as they come, so that a command that is killed needn't ask for them again.

A journal is a sequence of JSON tables, one for each batch, each starting on a new line.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from qgbench.store.format import VERSION_KEY, Format, Table

_OPENING = f'{{"{VERSION_KEY}": '


@dataclass(frozen=True)
class Batch:
    generator: str  # whatever identifies the model that wrote the questions
    questions: dict[str, list[str]]  # by each row's key, the best first
    cut_passages: int
    dropped_placeholders: int
    clocks: dict[str, float]  # the time that this batch took


def _one_shape(table: Table) -> Table:
    """Version 1 was a run's table of single questions, or a batch of `generate`'s without counts.

    `generate` resumes within one version of qgbench only, so its old batches name no generator.
    """
    questions = table["questions"]
    if "checkpoint" in table:
        questions = {key: [text] if text else [] for key, text in questions.items()}
    return {
        "generator": table.get("checkpoint", ""),
        "questions": questions,
        "cut_passages": table.get("cut_passages", 0),
        "dropped_placeholders": table.get("dropped_placeholders", 0),
        "clocks": table.get("clocks", {}),
    }


JOURNAL = Format("Move it away, and run again.", [_one_shape])


def read_journal(path: Path) -> list[Batch]:
    """Read every whole batch. One that a kill cut short is passed over."""
    if not path.exists():
        return []
    # A power cut can leave zeros where the last batch should be.
    text = path.read_text(encoding="utf-8", errors="replace").replace("\0", "")
    batches = []
    for part in re.split(r"\n(?=\{)", text):
        try:
            stored = json.loads(part)
        except (ValueError, RecursionError):
            if not _OPENING.startswith(part.strip()[: len(_OPENING)]):
                raise JOURNAL.damaged(path) from None
        else:
            batches.append(JOURNAL.record(path, stored, Batch))
    return batches


def append_batch(path: Path, batch: Batch) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" + json.dumps(JOURNAL.table(batch)))
