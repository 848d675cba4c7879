"""The paragraphs of plain text."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from qgbench.base import limits
from qgbench.data.highlights import HIGHLIGHT
from qgbench.io.fields import Line, Record

# Wrapped text has shorter lines than this, so a longer one is a whole paragraph.
_WRAPPED = 200


def joined_lines(records: Iterable[Record]) -> Iterator[Record]:
    """Join plain text's lines, up to a blank one. Other records pass as they are."""
    for is_wrapped, run in groupby(records, _is_wrapped):
        if is_wrapped:
            yield from _joined(run)
            continue
        for record in run:
            if not isinstance(record, Line):
                yield record
            elif record.value.strip():
                yield Line(record.place, record.value.strip())


def _is_wrapped(record: Record) -> bool:
    return isinstance(record, Line) and 0 < len(record.value.strip()) <= _WRAPPED


def _joined(run: Iterator[Record]) -> Iterator[Line]:
    """Make a paragraph of the lines, unless each one marks an answer and so is a row."""
    lines = list(islice(run, limits.MAX_PARAGRAPH))  # any more are refused later
    if all(len(HIGHLIGHT.findall(line.value)) > 1 for line in lines):
        yield from (Line(line.place, line.value.strip()) for line in chain(lines, run))
    else:
        yield Line(lines[0].place, " ".join(line.value.strip() for line in lines))
