"""Plain text, with a record for each line."""

from collections.abc import Iterator

from qgbench.io.fields import Line, Record
from qgbench.io.formats.file import File
from qgbench.io.streams import text_lines


def fits(file: File) -> bool:
    return True


def records(file: File) -> Iterator[Record]:
    with file.text() as text:
        for number, line in enumerate(text_lines(text, file.path), 1):
            yield Line(f"{file.path}, line {number}", line)
