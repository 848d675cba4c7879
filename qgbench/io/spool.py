"""Going over an input several times while parsing it once, and without holding it in memory."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    def __init__(self, items: Iterable[T]) -> None:
        self._items, self._file = iter(items), tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __iter__(self) -> Iterator[T]:
        offset = 0
        while True:
            self._file.seek(offset)
            try:
                batch = pickle.load(self._file)  # our own file, which has no name
            except EOFError:
                pickle.dump(batch := list(islice(self._items, 500)), self._file)
            if not batch:
                return
            offset = self._file.tell()
            yield from batch
