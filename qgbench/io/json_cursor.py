"""Walks a JSON text of any size with the standard decoder, a value at a time, counting lines.

ijson 3.6 streams too, but refuses the NaN that Python and pandas write and integers past 64 bits,
its errors give no line, and it can't hold a record to a limit.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from qgbench.base import limits
from qgbench.base.errors import QGBenchError

BLOCK = 1 << 20
# A number or an escape that ends this near the buffer's end may go on in the next block.
_MARGIN = 32
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")
_TOO_DEEP = f"Nesting is over the limit of {limits.MAX_NESTING} levels"
_decode = json.JSONDecoder().raw_decode


class JsonCursor:
    def __init__(self, text: IO[str], path: Path) -> None:
        self._text = text
        self._path = path
        self._buffer = ""
        self._at = 0  # in the buffer
        self._dropped = 0  # characters before the buffer
        self._ended = False
        self._line = 1  # of the place in the buffer up to which lines are counted
        self._counted = 0

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    def place(self) -> str:
        """Name the file and the line of the next value."""
        self.peek()
        return self._place_of(self._at)

    def peek(self, size: int = 1) -> str:
        """Skip any white space, and give the next characters, or "" at the end."""
        while True:
            found = _NOT_SPACE.search(self._buffer, self._at)
            self._at = found.start() if found else len(self._buffer)
            if self._at + size <= len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + size]

    def skip_to(self, offset: int) -> None:
        while self._dropped + len(self._buffer) < offset and not self._ended:
            self._at = len(self._buffer)
            self._read_more()
        self._at = offset - self._dropped

    def value(self) -> Any:
        """Read the next value whole."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                may_go_on = self._is_near_end(error.pos) or error.msg.startswith("Unterminated")
                if self._ended or not may_go_on:
                    raise self._malformed(error.pos, error.msg.removesuffix(" at")) from None
            except RecursionError:
                raise self._malformed(self._at, _TOO_DEEP) from None
            except ValueError:
                raise self._malformed(self._at, "A number is too long") from None
            else:
                if self._ended or not self._is_near_end(end):
                    if end - self._at > 2 * limits.MAX_NESTING and _is_too_deep(value):
                        raise self._malformed(self._at, _TOO_DEEP)
                    self._at = end
                    return value
            self._read_more()

    def items(self) -> Iterator[None]:
        """Stop before each item of an array. The caller reads it."""
        return self._sequence("[", "]")

    def members(self) -> Iterator[str]:
        """Yield each key of an object. The caller reads its value."""
        for _ in self._sequence("{", "}"):
            if self.peek() != '"':
                raise self._malformed(self._at, "Expecting a name in double quotes")
            key = self.value()
            self._expect(":")
            yield key

    def _sequence(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._expect(",")
                yield
        self._at += 1

    def _expect(self, symbol: str) -> None:
        if self.peek() != symbol:
            raise self._malformed(self._at, f"Expecting '{symbol}'")
        self._at += 1

    def _is_near_end(self, position: int) -> bool:
        return position + _MARGIN >= len(self._buffer)

    def _read_more(self) -> bool:
        """Drop what was read and add a block. For a long value, the buffer doubles."""
        here = self._place_of(self._at)
        pending = self._buffer[self._at :]
        room = limits.MAX_JSON_RECORD - len(pending)
        if room < 0:
            raise QGBenchError(
                f"{here}: one record is over the limit of {limits.MAX_JSON_RECORD:,} "
                "characters. Save the data as JSON Lines, one record a line."
            )
        block = self._text.read(max(BLOCK, min(len(pending), room)))
        self._dropped += self._at
        self._buffer = pending + block
        self._at = 0
        self._counted = 0
        self._ended = not block
        return bool(block)

    def _place_of(self, position: int) -> str:
        self._line += self._buffer.count("\n", self._counted, position)
        self._counted = max(self._counted, position)
        return f"{self._path}, line {self._line}"

    def _malformed(self, position: int, cause: str) -> QGBenchError:
        near = self._buffer[max(position - 20, 0) : position + 20]
        text_end = len(self._buffer.rstrip())
        if self._ended and (position >= text_end or "Unterminated" in cause):
            cause = "The file ends too early"
            position = text_end
        return QGBenchError(
            f"{self._place_of(position)}: malformed JSON near {near!r}. {cause}. "
            "Mend the file there, or fetch it again."
        )


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.MAX_NESTING + 1):
        nests = [item for item in level if type(item) in (dict, list)]
        if not nests:
            return False
        level = [item for nest in nests for item in (nest.values() if type(nest) is dict else nest)]
    return True
