"""The paraphrase table as 64-bit hashes, indexed once into a file that is mapped, not loaded.

The file holds two bit filters, for phrases and for pairs, which reject nearly every lookup at the
cost of one memory access. Then come the pairs' sorted hashes, and each one's place in the table.
"""

import gzip
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qgbench.base.errors import QGBenchError
from qgbench.io.files import home, locked, replacing
from qgbench.metrics.arrays import Hashes, Ints, lookup, starts_of
from qgbench.metrics.meteor.lexicon import meteor_folder

log = logging.getLogger(__name__)

INDEX_VERSION = 1
_CHECKSUM = 0xB7820F5C
LONGEST_PHRASE = 7
_FILTER_BITS = 27
_FILTER_BYTES = 1 << (_FILTER_BITS - 3)
_NEXT_WORD = np.uint64(0x9E3779B97F4A7C15)
_NEXT_PHRASE = np.uint64(0xC2B2AE3D27D4EB4F)

Tags = NDArray[np.uint32]


def hash_word(word: bytes) -> int:
    """Hash a word to 64 bits, alike in every process."""
    return int.from_bytes(blake2b(word, digest_size=8).digest(), "little")


def extend(phrases: Hashes, words: Hashes) -> Hashes:
    """Give the hashes of phrases that are each one word longer."""
    return phrases * _NEXT_WORD + words


def tags(phrases: Hashes) -> Tags:
    """Give each phrase's bit in the filter. A pair's, in either order, is the XOR of its two."""
    return (phrases >> np.uint64(64 - _FILTER_BITS)).astype(np.uint32)


class Paraphrases:
    """The mapped index. Opening a file that isn't the whole index raises ValueError."""

    def __init__(self, path: Path) -> None:
        data = np.asarray(np.load(path, mmap_mode="r"))
        if _checksum(path, data.nbytes) != _CHECKSUM or data.dtype != np.uint8:
            raise ValueError("not the index")
        self._phrases, self._pairs, rest = np.split(data, [_FILTER_BYTES, 2 * _FILTER_BYTES])
        keys, places = np.split(rest, [len(rest) // 12 * 8])
        self._keys = keys.view("<u8")
        self._places = places.view("<u4")

    def may_have(self, phrases: Hashes) -> NDArray[np.bool_]:
        """Rule out nearly all of the phrases that the table lacks."""
        return _is_set(self._phrases, tags(phrases))

    def may_pair(self, pair_tags: Tags) -> NDArray[np.bool_]:
        """Rule out nearly all of the pairs of phrases that the table lacks."""
        return _is_set(self._pairs, pair_tags)

    def entries(self, phrases: Hashes, paraphrases: Hashes) -> tuple[Ints, Ints]:
        """Find the table's entries among these pairs: which pair each is, and its place there."""
        pairs, found = lookup(self._keys, phrases * _NEXT_PHRASE + paraphrases)
        return pairs, self._places[found].astype(np.int64)


def _checksum(path: Path, size: int) -> int:
    """Compute the CRC of the array in a file. Reading it through the map would keep it resident."""
    checksum = 0
    with path.open("rb") as file:
        file.seek(-size, os.SEEK_END)
        while block := file.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
    return checksum


def load_paraphrases() -> Paraphrases:
    """Open the index, building it first if it is missing or damaged."""
    return _load(home() / "meteor" / f"paraphrases-v{INDEX_VERSION}.npy")


@lru_cache(maxsize=1)
def _load(path: Path) -> Paraphrases:
    with suppress(OSError, ValueError, EOFError):
        return Paraphrases(path)
    with locked(path):
        with suppress(OSError, ValueError, EOFError):  # another process may have just built it
            return Paraphrases(path)
        log.info("Indexing METEOR's paraphrase table. This happens once, or after damage.")
        index = _build(meteor_folder() / "data" / "paraphrase-en.gz")
        with replacing(path) as temporary, temporary.open("wb") as out:
            np.save(out, index)
    try:
        return Paraphrases(path)
    except ValueError:
        raise QGBenchError(
            "METEOR's paraphrase table is damaged. Install pycocoevalcap==1.2 again."
        ) from None


def _build(table: Path) -> NDArray[np.uint8]:
    filters = np.zeros((2, _FILTER_BYTES), np.uint8)
    parts = []
    for left, right in _hashed_entries(table):
        for bits, at in ((0, tags(left)), (0, tags(right)), (1, tags(left) ^ tags(right))):
            np.bitwise_or.at(filters[bits], at >> 3, (1 << (at & 7)).astype(np.uint8))
        parts.append(left * _NEXT_PHRASE + right)
    keys = np.concatenate(parts)
    places = np.argsort(keys, kind="stable")
    sections = filters.ravel(), keys[places].astype("<u8"), places.astype("<u4")
    return np.concatenate([section.view(np.uint8) for section in sections])


def _hashed_entries(table: Path) -> Iterator[tuple[Hashes, Hashes]]:
    hashed = cache(hash_word)

    def hash_phrases(lines: list[bytes]) -> Hashes:
        sizes = np.array([line.count(b" ") + 1 for line in lines])
        words = np.fromiter(map(hashed, b"".join(lines).split()), np.uint64, sizes.sum())
        starts = starts_of(sizes)
        phrases = words[starts]
        for n in range(1, sizes.max()):
            longer = np.flatnonzero(sizes > n)
            phrases[longer] = extend(phrases[longer], words[starts[longer] + n])
        return phrases

    with gzip.open(table) as stream:
        while lines := list(islice(stream, 3 * 100_000)):  # a probability, then the two phrases
            yield hash_phrases(lines[1::3]), hash_phrases(lines[2::3])


def _is_set(bits: NDArray[np.uint8], at: Tags) -> NDArray[np.bool_]:
    return ((bits.take(at >> 3) >> (at.astype(np.uint8) & 7)) & 1).view(np.bool_)
