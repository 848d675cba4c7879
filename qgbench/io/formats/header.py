"""What CSV and workbooks share: a header of names, which may have titles above it."""

from collections import Counter
from collections.abc import Iterable

from qgbench.base.errors import QGBenchError

TITLE_ROWS = 20  # the header is among this many first rows


def column_names(cells: Iterable[str], place: str) -> list[str]:
    """Give a header's names, without the empty cells at its end."""
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    for name, times in Counter(names).items():
        if name and times > 1:
            raise QGBenchError(f"{place}: two columns are named {name!r}. Rename one.")
    return names


def no_header(origin: object, start: str) -> QGBenchError:
    return QGBenchError(
        f"{origin}: no header row names a known column. The file starts with "
        f"{start.strip()[:60]!r}. Add a header, or name its columns: with --column "
        "ROLE=NAME for passages, or --field NAME for predictions."
    )
