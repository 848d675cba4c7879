"""Progress bars, which stay silent unless the command line turns them on."""

import sys
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

visible = ContextVar("visible", default=False)


def progress_bar(label: str, total: int | None, unit: str, done: int = 0) -> "tqdm[Any]":
    from tqdm import tqdm

    # A log file gets an update a minute, and none for short work.
    interval = 0.2 if sys.stderr.isatty() else 60
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        unit_scale=unit == "B",
        disable=not visible.get(),
        mininterval=interval,
        maxinterval=max(interval, 10),
        delay=interval,
        leave=False,
    )
