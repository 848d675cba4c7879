"""The jar's beam search over candidate matches, run for many sentence pairs in step."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qgbench.metrics.arrays import Hashes, Ints, ranges, starts_of
from qgbench.metrics.meteor.candidates import EXACT, Candidates

BEAM = 40
# A partial alignment is a row of these, followed by whatever the caller wants added up.
_PAIR, _CREDIT, _CHUNKS, _DISTANCE, _NEXT_REF, _LAST_HYP_END, _TOTALS = range(7)
_NO_CHUNK = -1
_SKIP = -1  # in place of a candidate's index


class _Beam(NamedTuple):
    """The partial alignments of all pairs, sorted by pair."""

    rows: Ints
    used: Hashes  # each row's matched words of the prediction, as bits

    def take(self, indices: Ints) -> "_Beam":
        return _Beam(self.rows.take(indices, 0), self.used.take(indices, 0))


def align(found: Candidates, hyp_sizes: Ints, ref_sizes: Ints, values: Ints) -> tuple[Ints, Ints]:
    """Find each pair's best alignment. Give its chunks, and the sum of its candidates' `values`."""
    search = _Search(found, hyp_sizes, ref_sizes, values)
    beam = search.start()
    finished = []
    for position in range(ref_sizes.max() + 1):
        ended = ref_sizes[beam.rows[:, _PAIR]] == position
        finished.append(beam.rows[ended])
        beam = search.successors(beam.take(np.flatnonzero(~ended)), position)
        beam = beam.take(_best(beam.rows, BEAM))
    rows = np.concatenate(finished)
    rows[:, _CHUNKS] += rows[:, _LAST_HYP_END] != _NO_CHUNK
    winners = rows[_best(rows, 1)]
    return winners[:, _CHUNKS], winners[:, _TOTALS:]


class _Search:
    """The candidates, filed in slots: one for each position of each reference."""

    def __init__(self, found: Candidates, hyp_sizes: Ints, ref_sizes: Ints, values: Ints) -> None:
        self._found = found
        self._first_slot = starts_of(ref_sizes)
        slots = self._first_slot[found.pair] + found.ref_at
        self._slot_sizes = np.bincount(slots, minlength=ref_sizes.sum())
        self._first_candidate = starts_of(self._slot_sizes)
        self._skippable = np.ones(len(self._slot_sizes), bool)
        self._skippable[slots[_fixed(found, slots, hyp_sizes)]] = False
        self._covers = _hyp_bits(found, hyp_sizes.max())
        self._distances = np.abs(found.ref_at - found.hyp_at)
        self._hyp_ends = found.hyp_at + found.hyp_size

        # What taking each candidate adds to a row. The last line is for _SKIP, and adds nothing.
        self._gains = np.zeros((len(slots) + 1, _TOTALS + values.shape[1]), np.int64)
        halves = found.ref_size // 2 + found.hyp_size // 2
        self._gains[:-1, _CREDIT] = np.where(found.kind == EXACT, 2, halves)
        self._gains[:-1, _TOTALS:] = values

    def start(self) -> _Beam:
        """Give one empty alignment for each pair."""
        pairs = len(self._first_slot)
        rows = np.zeros((pairs, self._gains.shape[1]), np.int64)
        rows[:, _PAIR] = np.arange(pairs)
        rows[:, _LAST_HYP_END] = _NO_CHUNK
        return _Beam(rows, np.zeros((pairs, self._covers.shape[1]), np.uint64))

    def successors(self, beam: _Beam, position: int) -> _Beam:
        """Extend each row by each open candidate at a reference position, and last by none."""
        slots = self._first_slot[beam.rows[:, _PAIR]] + position
        is_free = beam.rows[:, _NEXT_REF] <= position  # and not within a longer match
        matches, taken = self._open_candidates(beam, slots, is_free)
        sizes = matches + (self._skippable[slots] | ~is_free)
        eldest = starts_of(sizes)
        parents = np.repeat(np.arange(len(sizes)), sizes)
        takers = ranges(eldest, matches)
        choices = np.full(len(parents), _SKIP)
        choices[takers] = taken

        rows, used = beam.take(parents)
        rows += self._gains.take(choices, 0)
        used[takers] |= self._covers[taken]
        rows[takers, _NEXT_REF] = position + self._found.ref_size[taken]

        # The jar's quirk: a successor pays the distances of its elder siblings, not its own.
        # A fixed match pays its own, but alike in every alignment, so that decides nothing.
        own = np.zeros(len(rows), np.int64)
        own[takers] = self._distances[taken]
        before = starts_of(own)
        rows[:, _DISTANCE] += before - before[eldest[parents]]

        # A chunk closes at a skip, or at a match that doesn't go on where the last one ended.
        moved = is_free[parents]
        last_end = rows[:, _LAST_HYP_END]
        closes = moved & (last_end != _NO_CHUNK)
        closes[takers] &= last_end[takers] != self._found.hyp_at[taken]
        rows[:, _CHUNKS] += closes
        last_end[moved] = _NO_CHUNK
        last_end[takers] = self._hyp_ends[taken]
        return _Beam(rows, used)

    def _open_candidates(
        self, beam: _Beam, slots: Ints, is_free: NDArray[np.bool_]
    ) -> tuple[Ints, Ints]:
        """Find the candidates whose words a row hasn't used: how many for each row, and which."""
        offered = np.where(is_free, self._slot_sizes[slots], 0)
        rows = np.repeat(np.arange(len(slots)), offered)
        candidates = ranges(self._first_candidate[slots], offered)
        unused = ~(beam.used[rows] & self._covers[candidates]).any(1)
        return np.bincount(rows[unused], minlength=len(slots)), candidates[unused]


def _best(rows: Ints, limit: int) -> Ints:
    """Choose each pair's first rows, stably by most credit, fewest chunks, then least distance."""
    lacking_credit = rows[:, _CREDIT].max(initial=0) - rows[:, _CREDIT]
    keys = [rows[:, _PAIR], lacking_credit, rows[:, _CHUNKS], rows[:, _DISTANCE]]
    spans = [int(key.max(initial=0)) + 1 for key in keys]
    order = np.argsort(np.ravel_multi_index(keys, spans), kind="stable")
    sizes = np.bincount(rows[:, _PAIR])
    return order[ranges(starts_of(sizes), np.minimum(sizes, limit))]


def _fixed(found: Candidates, slots: Ints, hyp_sizes: Ints) -> NDArray[np.bool_]:
    """Mark the candidates whose words, on both sides, are in no other candidate."""
    owners = np.arange(len(slots))
    fixed = np.ones(len(slots), bool)
    hyp_slots = starts_of(hyp_sizes)[found.pair] + found.hyp_at
    for starts, sizes in ((slots, found.ref_size), (hyp_slots, found.hyp_size)):
        words = ranges(starts, sizes)
        is_shared = np.bincount(words)[words] > 1
        fixed[np.repeat(owners, sizes)[is_shared]] = False
    return fixed


def _hyp_bits(found: Candidates, longest: int) -> Hashes:
    """Give the words of the prediction that each candidate covers, as bits."""
    bits = np.zeros((len(found.pair), longest // 64 + 1), np.uint64)
    owners = np.repeat(np.arange(len(bits)), found.hyp_size)
    block, bit = np.divmod(ranges(found.hyp_at, found.hyp_size), 64)
    np.bitwise_or.at(bits, (owners, block), np.uint64(1) << bit.astype(np.uint64))
    return bits
