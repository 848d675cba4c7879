"""A table that was saved from a chat with the Markdown fence still around it."""

import io
import re
from pathlib import Path
from typing import IO

from qgbench.base import limits
from qgbench.io.streams import peek, suffix_of

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?```\w*(?=\s)")
_CLOSING = b"```"


def unfenced(stream: IO[bytes], path: Path) -> IO[bytes]:
    """Give the stream with blank lines for the fence, so that the others keep their numbers."""
    opening = _OPENING.match(peek(stream, 32))
    if not opening or suffix_of(path) not in _SUFFIXES:
        return stream
    data = stream.read(limits.MAX_LINE + 1)
    if len(data) > limits.MAX_LINE:  # no chat wrote it, and its format will refuse the fence
        stream.seek(0)
        return stream
    return io.BytesIO(data[opening.end() :].rstrip().removesuffix(_CLOSING))
