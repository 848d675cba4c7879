"""Going over an input several times while parsing it once, and without holding it in memory."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")

_BATCH = 500


class Spool(Generic[T]):
    """Items that are kept in a temporary file as they are first drawn."""

    def __init__(self, items: Iterable[T]) -> None:
        self._items = iter(items)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __iter__(self) -> Iterator[T]:
        offset = 0
        while True:
            self._file.seek(offset)
            try:
                batch = pickle.load(self._file)  # our own file, which has no name
            except EOFError:
                batch = list(islice(self._items, _BATCH))
                pickle.dump(batch, self._file)
            if not batch:
                return
            offset = self._file.tell()
            yield from batch
