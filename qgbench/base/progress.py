"""Progress bars, which stay silent unless the command line turns them on, and clocks."""

import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

visible = ContextVar("visible", default=False)
LOG_SECONDS = 60


class _WholeLines:
    """Takes what would redraw a terminal's line, and writes it as a line of its own."""

    def write(self, text: str) -> None:
        if line := text.replace("\x1b[A", "").strip():
            sys.stderr.write(line + "\n")

    def flush(self) -> None:
        sys.stderr.flush()


def progress_bar(label: str, total: int | None, unit: str, done: int = 0) -> "tqdm[Any]":
    """Make a bar for standard error. A log file gets a line a minute, and none for short work."""
    from tqdm import tqdm

    terminal = sys.stderr.isatty()
    interval = 0.2 if terminal else LOG_SECONDS
    return tqdm(
        file=sys.stderr if terminal else _WholeLines(),
        ncols=None if terminal else 0,  # no bar, only its figures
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


def stopwatch(seconds: float = 0, processor_seconds: float = 0) -> Callable[[], dict[str, float]]:
    """Start a watch of the clock's time, and of the cores' time, which other jobs don't add to."""
    began = time.monotonic() - seconds
    used = time.process_time() - processor_seconds
    return lambda: {
        "seconds": round(time.monotonic() - began, 1),
        "processor_seconds": round(time.process_time() - used, 1),
    }
