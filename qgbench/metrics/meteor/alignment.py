"""The jar's beam search over candidate matches, run for many sentence pairs in step."""

import numpy as np
from numpy.typing import NDArray

from qgbench.metrics.arrays import Hashes, Ints, ranges, starts_of
from qgbench.metrics.meteor.candidates import EXACT, Candidates

BEAM = 40
# A partial alignment is a row of these, followed by whatever the caller wants added up.
_PAIR, _CREDIT, _CHUNKS, _DISTANCE, _NEXT_REF, _LAST_HYP_END, _TOTALS = range(7)
_NO_CHUNK = -1


def align(found: Candidates, hyp_sizes: Ints, ref_sizes: Ints, values: Ints) -> tuple[Ints, Ints]:
    """For each pair's best alignment: its chunks, and the sum of its candidates' `values`."""
    slot_of = starts_of(ref_sizes + 1)  # a slot per reference position, and one past the end
    slots = slot_of[found.pair] + found.ref_at
    counts = np.bincount(slots, minlength=(ref_sizes + 1).sum())
    firsts = starts_of(counts)
    skippable = np.ones(len(counts), bool)
    skippable[slots[_fixed(found, slots, hyp_sizes)]] = False
    covers = _hyp_bits(found, hyp_sizes.max())
    distances = np.abs(found.ref_at - found.hyp_at)

    # What taking each candidate adds to a row. The last line is for skipping, and adds nothing.
    gains = np.zeros((len(slots) + 1, _TOTALS + values.shape[1]), np.int64)
    halves = found.ref_size // 2 + found.hyp_size // 2
    gains[:-1, _CREDIT], gains[:-1, _TOTALS:] = np.where(found.kind == EXACT, 2, halves), values

    rows = np.zeros((len(ref_sizes), gains.shape[1]), np.int64)
    rows[:, _PAIR], rows[:, _LAST_HYP_END] = np.arange(len(rows)), _NO_CHUNK
    used = np.zeros((len(rows), covers.shape[1]), np.uint64)  # the prediction's words, as bits
    done = []
    for position in range(ref_sizes.max() + 1):
        ended = ref_sizes[rows[:, _PAIR]] == position
        done.append(rows[ended])
        rows, used = rows[~ended], used[~ended]

        slot = slot_of[rows[:, _PAIR]] + position
        free = rows[:, _NEXT_REF] <= position
        options = counts[slot] * free
        parent, taken = np.repeat(np.arange(len(rows)), options), ranges(firsts[slot], options)
        unused = ~(used[parent] & covers[taken]).any(1)
        parent, taken = parent[unused], taken[unused]

        # Each row's successors: one per candidate, then itself, skipping or passing through.
        matches = np.bincount(parent, minlength=len(rows))
        sizes = matches + (skippable[slot] | ~free)
        first = starts_of(sizes)
        takes = ranges(first, matches)
        choice = np.full(sizes.sum(), -1)
        choice[takes] = taken
        source = np.repeat(np.arange(len(rows)), sizes)
        rows, used = rows.take(source, 0) + gains.take(choice, 0), used.take(source, 0)
        used[takes] |= covers[taken]

        # The jar's quirk: a successor pays the distances of its elder siblings, not its own.
        # A fixed match pays its own, but alike in every alignment, so that decides nothing.
        own = np.zeros(len(rows), np.int64)
        own[takes] = distances[taken]
        before = starts_of(own)
        rows[:, _DISTANCE] += before - before[first[source]]

        last_end = rows[:, _LAST_HYP_END]
        closes = free[source] & (last_end != _NO_CHUNK)
        closes[takes] &= last_end[takes] != found.hyp_at[taken]
        rows[:, _CHUNKS] += closes
        last_end[free[source]] = _NO_CHUNK
        last_end[takes] = (found.hyp_at + found.hyp_size)[taken]
        rows[takes, _NEXT_REF] = position + found.ref_size[taken]

        kept = _best(rows, BEAM)
        rows, used = rows.take(kept, 0), used.take(kept, 0)

    rows = np.concatenate(done)
    rows[:, _CHUNKS] += rows[:, _LAST_HYP_END] != _NO_CHUNK
    winners = rows[_best(rows, 1)]
    return winners[:, _CHUNKS], winners[:, _TOTALS:]


def _best(rows: Ints, limit: int) -> Ints:
    """Each pair's first rows, stably by most credit, fewest chunks, then least distance."""
    keys = [rows[:, _PAIR], rows[:, _CREDIT].max(initial=0) - rows[:, _CREDIT]]
    keys += [rows[:, _CHUNKS], rows[:, _DISTANCE]]
    spans = [int(key.max(initial=0)) + 1 for key in keys]
    order = np.argsort(np.ravel_multi_index(keys, spans), kind="stable")
    return order[ranges(starts_of(sizes := np.bincount(keys[0])), np.minimum(sizes, limit))]


def _fixed(found: Candidates, slots: Ints, hyp_sizes: Ints) -> NDArray[np.bool_]:
    """Candidates whose words, on both sides, are in no other candidate."""
    owners = np.arange(len(slots))
    fixed = np.ones(len(slots), bool)
    hyp_slots = starts_of(hyp_sizes)[found.pair] + found.hyp_at
    for starts, sizes in ((slots, found.ref_size), (hyp_slots, found.hyp_size)):
        words = ranges(starts, sizes)
        fixed[np.repeat(owners, sizes)[np.bincount(words)[words] > 1]] = False
    return fixed


def _hyp_bits(found: Candidates, longest: int) -> Hashes:
    bits = np.zeros((len(found.pair), longest // 64 + 1), np.uint64)
    owners = np.repeat(np.arange(len(bits)), found.hyp_size)
    block, bit = np.divmod(ranges(found.hyp_at, found.hyp_size), 64)
    np.bitwise_or.at(bits, (owners, block), np.uint64(1) << bit.astype(np.uint64))
    return bits
