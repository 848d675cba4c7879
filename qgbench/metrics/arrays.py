"""Index arithmetic for working on thousands of sentences of different lengths at once."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Hashes = NDArray[np.uint64]


def starts_of(sizes: Ints) -> Ints:
    """Give where each part starts, when parts of these sizes are laid end to end."""
    return np.cumsum(sizes) - sizes


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Concatenate `arange(start, start + size)` for each start and size."""
    return np.repeat(starts - starts_of(sizes), sizes) + np.arange(sizes.sum())


def lookup(keys: NDArray[np.integer], wanted: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Find every match of `wanted` in the sorted `keys`, as an index into each."""
    order = np.argsort(wanted)  # searching in order stays in the processor's cache
    first = np.searchsorted(keys, wanted[order])
    hit = np.flatnonzero(first < len(keys))
    hit = hit[keys[first[hit]] == wanted[order[hit]]]
    sizes = np.searchsorted(keys, wanted[order[hit]], "right") - first[hit]
    return np.repeat(order[hit], sizes), ranges(first[hit], sizes)


def numbered(items: Iterable[str]) -> tuple[Ints, list[str]]:
    """Number the items, equal ones alike, and list the distinct items in that order."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, items), np.int64), list(numbers)
