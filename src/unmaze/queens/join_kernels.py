"""Counting queens by joining half boards. `docs/queens.md` has the mathematics.

A half is two words: a bit for each rising and each falling diagonal that it sends across the middle. Two
halves make a solution if they have no bit in common. To test one bottom half against a whole block of top
halves, the block is turned into tables, one for each of six *chunks* of those bits:

    tables[chunk][value]  =  a vector with a bit for each top half that has none of `value`'s bits there

The AND of six rows is then the tops that fit. Both sides are first sorted by a *key*, their bits on the
longest diagonals, so that a block can skip the bottoms that clash with a bit that all its tops have.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.jit import inline, kernel
from ..native.lanes import LANES, count_bits_in_all, counting_from, load, store, total
from .kernels import FIELD, UNTRIED, fill_rows

Words = NDArray[np.uint32]
Numbers = NDArray[np.int64]

BLOCK = 32 * LANES
CHUNKS = 6
KEY_BITS = 8
TOP, BOTTOM = range(2)
PADDING = 1 << 31
MIDDLE_SHIFT, WEIGHT_SHIFT = 32, 40
"""A *unit* is a word: the top half's columns, the middle row's column if n is odd, and a weight."""

# The four bits about the middle of each word, dealt out so that the longest diagonals come first.
KEYS = np.array(
    [
        sum((window >> bit & 1) << 7 - place for place, bit in enumerate([2, 6, 1, 5, 3, 7, 0, 4]))
        for window in range(256)
    ]
)


class Bench(NamedTuple):
    """The memory of one thread."""

    piles: Words
    halves: Words
    """As they are made: the rising words, then the falling ones."""
    sorted: Words
    """The same for each side, in order of their keys."""
    rows: NDArray[np.uint16]
    """For each chunk and each bottom, its row in the tables."""
    starts: Numbers
    """For each side, where the halves with each key begin."""
    planes: Words
    tables: Words
    ready: Numbers
    """The unit whose halves these are, and how many bits their keys have."""


@kernel
def join(
    n: int, units: Numbers, part_bits: int, at: int, stop: int, budget: int, bench: Bench
) -> tuple[int, int, int, bool]:
    """Count from one part of a unit on. Returns where it got to, solutions, nodes, and if there was room."""
    found = nodes = 0
    allowed, sizes = np.empty(n // 2, np.int64), np.zeros(n // 2, np.int64)
    while at < stop and nodes < budget:
        unit, part = units[at >> part_bits], at & (1 << part_bits) - 1
        if bench.ready[0] != unit and not make_halves(n, unit, part_bits, allowed, sizes, bench):
            return at, found, nodes, False
        keys, spare_bits = 1 << bench.ready[1], bench.ready[1] - part_bits
        begin, end = bench.starts[TOP, part << spare_bits], bench.starts[TOP, part + 1 << spare_bits]
        for first in range(begin, end, BLOCK):
            shared = make_tables(n, first, min(first + BLOCK, end), bench)
            found += (unit >> WEIGHT_SHIFT) * count_fits(shared >> KEY_BITS - bench.ready[1], keys, bench)
        nodes += 1 + (end - begin) + (bench.starts[BOTTOM, keys] * (end - begin + (512 >> part_bits)) >> 9)
        at += 1
    return at, found, nodes, True


@inline
def make_halves(n: int, unit: int, part_bits: int, allowed: Numbers, sizes: Numbers, bench: Bench) -> bool:
    h, middle, capacity = n // 2, unit >> MIDDLE_SHIFT & 31, len(bench.halves) // 2
    bench.ready[0] = -1
    for side in TOP, BOTTOM:
        columns = unit & 0xFFFFFFFF if side == TOP else ~unit & (1 << n) - 1 & ~((n & 1) << middle)
        for row in range(h):  # from the edge of the board towards the middle
            allowed[row], away = columns, h - row
            if n & 1:
                allowed[row] &= ~(1 << middle + away | 1 << middle >> away)
                if middle != h and away >= h - middle and side == TOP:
                    allowed[row] &= ~(1 << h)
        for field in range(4):
            bench.piles[field * FIELD] = allowed[0] * (field == UNTRIED)
        sizes[0] = allowed[0] != 0
        count, _ = fill_rows(allowed, bench.piles, sizes, 0, bench.halves)
        if count + 2 * LANES > capacity:
            return False
        if side == TOP:  # about one key for each half block
            bits = part_bits
            while bits < KEY_BITS and BLOCK << bits < 2 * count:
                bits += 1
            bench.ready[1] = bits
        sort_halves(n, side, count, bench)
    bench.ready[0] = unit
    return True


@inline
def key_of(n: int, rising: int, falling: int) -> int:
    return int(KEYS[np.uint8(rising >> n // 2 - 3 & 15 | (falling >> n // 2 - 3 & 15) << 4)])


@inline
def chunk_bits(n: int) -> int:
    return (n // 2 * 2 + 1) // 3


@inline
def sort_halves(n: int, side: int, count: int, bench: Bench) -> None:
    """Number the diagonals alike on both sides, and sort by counting."""
    capacity, starts, drop = len(bench.halves) // 2, bench.starts[side], KEY_BITS - bench.ready[1]
    leaning_right, leaning_left = bench.halves[:count], bench.halves[capacity : capacity + count]
    crossing, width = (1 << n // 2 * 2 - 1) - 1, chunk_bits(n)
    for at in range(count):
        leaning_right[at], leaning_left[at] = (
            leaning_right[at] >> 1 & crossing,
            leaning_left[at] >> (n & 1) & crossing,
        )
    rising, falling = (leaning_right, leaning_left) if side == TOP else (leaning_left, leaning_right)
    for key in range(len(starts)):
        starts[key] = 0
    for at in range(count):
        starts[np.uint64((key_of(n, rising[at], falling[at]) >> drop) + 2)] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for at in range(count):
        slot = np.uint64((key_of(n, rising[at], falling[at]) >> drop) + 1)
        to = np.uint64(starts[slot])
        starts[slot] += 1
        bench.sorted[side, 0, to], bench.sorted[side, 1, to] = rising[at], falling[at]
    if side == BOTTOM:
        for chunk in range(CHUNKS):
            words, rows = bench.sorted[BOTTOM, chunk // 3], bench.rows[chunk]
            shift, mask, table = (
                np.uint32(chunk % 3 * width),
                np.uint32((1 << width) - 1),
                np.uint32(chunk << width),
            )
            for at in range(count):
                rows[at] = (words[at] >> shift & mask | table) * LANES


@inline
def make_tables(n: int, first: int, stop: int, bench: Bench) -> int:
    """Make the tables for a block of tops, and return the bits of the key that they all have."""
    planes, tables, width = bench.planes, bench.tables, chunk_bits(n)
    all_rising = all_falling = np.uint32(0xFFFFFFFF)
    rising, falling = bench.sorted[TOP, 0, first:stop], bench.sorted[TOP, 1, first:stop]
    for at in range(len(rising)):
        planes[at], planes[BLOCK + at] = rising[at], falling[at]
        all_rising, all_falling = np.uint32(all_rising & rising[at]), np.uint32(all_falling & falling[at])
    for at in range(len(rising), BLOCK):
        planes[at] = PADDING
    transpose(planes)
    for chunk in range(CHUNKS):
        table = (chunk << width) * LANES
        store(tables, table, ~load(planes, 31 * LANES))
        for bit in range(width):
            without = ~load(planes, chunk // 3 * BLOCK + (chunk % 3 * width + bit) * LANES)
            for row in range(table, table + (LANES << bit), LANES):
                store(tables, row + (LANES << bit), load(tables, row) & without)
    return key_of(n, int(all_rising), int(all_falling))


@inline
def transpose(planes: Words) -> None:
    """Turn each run of 32 vectors of words into one vector for each bit, by swapping ever smaller squares."""
    for distance, mask in (
        (16, 0x0000FFFF),
        (8, 0x00FF00FF),
        (4, 0x0F0F0F0F),
        (2, 0x33333333),
        (1, 0x55555555),
    ):
        for pair in range(32):
            low = (pair + (pair & -distance)) * LANES
            these, those = load(planes, low), load(planes, low + distance * LANES)
            swapped = (these >> distance ^ those) & mask
            store(planes, low, these ^ swapped << distance)
            store(planes, low + distance * LANES, those ^ swapped)


@inline
def count_fits(shared: int, keys: int, bench: Bench) -> int:
    """The pairs of a top in the tables and a bottom that make a solution."""
    tables, rows, starts, fits = bench.tables, bench.rows, bench.starts[BOTTOM], counting_from(0) & 0
    run = shared & -shared or keys  # keys that differ only below the lowest shared bit lie together
    for key in range(0, keys, run):
        if not key & shared:
            for at in range(np.uint64(starts[key]), np.uint64(starts[key + run])):
                fitting = load(tables, rows[0, at]) & load(tables, rows[1, at]) & load(tables, rows[2, at])
                fitting = (
                    fitting
                    & load(tables, rows[3, at])
                    & load(tables, rows[4, at])
                    & load(tables, rows[5, at])
                )
                fits = fits + count_bits_in_all(fitting)
    return int(total(fits))
