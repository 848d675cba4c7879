"""Walks a JSON text of any size with the standard decoder, a value at a time, counting lines.

ijson 3.6 streams too, but refuses the NaN that Python and pandas write and integers past 64 bits,
and its errors give no line.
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
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_decode = json.JSONDecoder().raw_decode


class JsonCursor:
    def __init__(self, text: IO[str], path: Path) -> None:
        self._text, self._path = text, path
        self._buffer, self._at, self._dropped, self._ended = "", 0, 0, False
        self._line, self._counted = 1, 0

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    def place(self) -> str:
        self.peek()
        return self._place_of(self._at)

    def peek(self, size: int = 1) -> str:
        """The next characters after any white space; "" at the end."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at + size <= len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + size]

    def skip_to(self, offset: int) -> None:
        while self._dropped + len(self._buffer) < offset and not self._ended:
            self._at = len(self._buffer)
            self._read_more()
        self._at = offset - self._dropped

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
                if self._ended or end + _MARGIN < len(self._buffer):
                    if end - self._at > 2 * limits.MAX_NESTING and _too_deep(value):
                        raise RecursionError
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                near_end = error.pos + _MARGIN >= len(self._buffer)
                if self._ended or not (near_end or error.msg.startswith("Unterminated")):
                    raise self._malformed(error.pos, error.msg.removesuffix(" at")) from None
            except RecursionError:
                cause = f"Nesting is over the limit of {limits.MAX_NESTING} levels"
                raise self._malformed(self._at, cause) from None
            except ValueError:
                raise self._malformed(self._at, "A number is too long") from None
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

    def _read_more(self) -> bool:
        here = self._place_of(self._at)
        pending = self._buffer[self._at :]
        if len(pending) > limits.MAX_JSON_RECORD:
            raise QGBenchError(
                f"{here}: one record is over the limit of {limits.MAX_JSON_RECORD:,} "
                "characters. Save the data as JSON Lines, one record a line."
            )
        block = self._text.read(
            max(BLOCK, min(len(pending), limits.MAX_JSON_RECORD - len(pending)))
        )
        self._dropped += self._at
        self._buffer, self._at, self._counted, self._ended = pending + block, 0, 0, not block
        return bool(block)

    def _place_of(self, position: int) -> str:
        self._line += self._buffer.count("\n", self._counted, position)
        self._counted = max(self._counted, position)
        return f"{self._path}, line {self._line}"

    def _malformed(self, position: int, cause: str) -> QGBenchError:
        near = self._buffer[max(position - 20, 0) : position + 20]
        if self._ended and (position >= len(self._buffer.rstrip()) or "Unterminated" in cause):
            cause, position = "The file ends too early", len(self._buffer.rstrip())
        return QGBenchError(
            f"{self._place_of(position)}: malformed JSON near {near!r}. {cause}. "
            "Mend the file there, or fetch it again."
        )


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.MAX_NESTING + 1):
        if not (nests := [item for item in level if type(item) in (dict, list)]):
            return False
        level = [item for nest in nests for item in (nest.values() if type(nest) is dict else nest)]
    return True
