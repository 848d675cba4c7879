"""The one exception that bad input raises, and help in wording it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class QGBenchError(Exception):
    """A problem that the user can fix. The message gives the place, the cause and the remedy."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> QGBenchError:
    """Make the error for a name that isn't known, with the nearest that is."""
    names = sorted(known)
    close = get_close_matches(name, names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return QGBenchError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(names)}.")


def some(items: Sequence[object], limit: int = 3) -> str:
    """List the first few items."""
    shown = ", ".join(str(item) for item in items[:limit])
    return f"{shown}, …" if len(items) > limit else shown


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 row" or "1,200 rows"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
