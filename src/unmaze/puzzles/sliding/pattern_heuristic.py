"""The pattern tables as a heuristic, in the arrays that the IDA* kernel reads.

A board has one *view*, or two if it can be mirrored in its diagonal: the same tables then give a second
bound. A *slot* is one pattern in one view. A node has a word for each slot:

    │ layout, 32 bits │ rank, 30 bits │ the table's entry modulo 4 │

The layouts of all the sizes of pattern are numbered in one sequence, and so are their ranks.
"""

from itertools import accumulate, islice, permutations
from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import Bytes, Numbers, inline, kernel
from . import board
from .move_pruning import Automaton
from .pattern_tables import PatternTables
from .patterns import MOST_TILES, partitions
from .ranking import PLACE_BITS, Layouts, layouts_of

MOST_PARTITIONS = 8
"""The most partitions in one view. A node has one word for the view, with a byte for each partition."""
SLOT, MEMBER, BASE, ROW_BITS, SUMS = range(5)
LOOKUP_WORDS = 8
"""A *look-up* describes one tile in one slot: the slot, the tile's index in the pattern, the bit address of
layout 0 and rank 0, the bits per layout, and a word with 1 in the byte of each partition with the pattern."""


class Arrays(NamedTuple):
    """The tables and the automaton as the kernel takes them. All the arrays are one-dimensional."""

    automaton: Automaton
    bits: Bytes
    moves: NDArray[np.int32]
    """The result of each move, by layout, place and way, as in `Layouts.moves`."""
    places: Bytes
    """The place of a tile, by rank and the tile's index in its pattern."""
    rotated: NDArray[np.uint16]
    """The rank after a move, by rank, old place and new place."""
    lookups: Numbers
    first_lookup: Numbers
    """Where a tile's look-ups begin in `lookups`, by view and tile."""


class PatternHeuristic:
    """Pattern tables that are loaded in memory, with all that is needed to look a board up in them."""

    def __init__(self, tables: PatternTables, automaton: Bytes, bits: Bytes) -> None:
        self.tables, shape, patterns = tables, tables.shape, tables.patterns
        cells = range(shape.cells)
        mirror = [cell % shape.cols * shape.cols + cell // shape.cols for cell in cells]
        is_mirrored = shape.rows == shape.cols and mirror[tables.home] == tables.home
        self.views = [[*cells], mirror][: 1 + is_mirrored]
        """For each view, the cell to which it maps each cell."""
        self.partitions = [*islice(partitions(patterns, {*cells} - {tables.home}), MOST_PARTITIONS)]
        sizes = sorted({*map(len, patterns)})
        by_size = [layouts_of(shape, size) for size in sizes]
        first_layouts = accumulate((len(layouts.cells) for layouts in by_size), initial=0)
        self.firsts = dict(zip(sizes, zip(first_layouts, accumulate(map(factorial, sizes), initial=0))))
        """For each size of pattern, its first layout and its first rank."""
        self.addresses, lookups = [], [list[list[int]]() for _ in range(2 * 32)]
        for number, (pattern, begin) in enumerate(zip(patterns, accumulate(tables.sizes(), initial=0))):
            (layout, rank), row_bits = self.firsts[len(pattern)], 64 * -(-factorial(len(pattern)) // 64)
            self.addresses.append((8 * begin - layout * row_bits - rank, row_bits))
            sums = sum(1 << 8 * at for at, partition in enumerate(self.partitions) if pattern in partition)
            for view, seen_as in enumerate(self.views):
                for member, tile in enumerate(pattern):
                    lookup = [view * len(patterns) + number, member, *self.addresses[-1], sums, 0, 0, 0]
                    lookups[32 * view + seen_as[tile]].append(lookup)
        moves, places, rotated = zip(*(steps_of(layouts, *self.firsts[layouts.count]) for layouts in by_size))
        self.arrays = Arrays(
            automaton.view(np.int32),
            bits,
            np.concatenate(moves, axis=None),
            np.concatenate(places, axis=None),
            np.concatenate(rotated, axis=None),
            np.array([word for ours in lookups for lookup in ours for word in lookup]),
            np.array([*accumulate(map(len, lookups), initial=0)]),
        )

    def evaluate(self, labels: list[int]) -> tuple[list[int], list[list[int]]]:
        """Returns a board's slots, and its lower bound for each view and partition."""
        tables, slots, bounds = self.tables, [], []
        cell_of = board.places(labels)
        for seen_as in self.views:
            entries = {}
            for pattern, address in zip(tables.patterns, self.addresses):
                layouts, firsts = layouts_of(tables.shape, len(pattern)), self.firsts[len(pattern)]
                tiles = {seen_as[cell_of[seen_as[tile]]]: tile for tile in pattern}
                layout, rank = layouts.state(tiles, seen_as[cell_of[tables.home]])
                is_odd = sum(map(tables.shape.distance, tiles, tiles.values())) % 2
                layout, rank = layout + firsts[0], rank + firsts[1]
                entries[pattern] = entry_of(self.arrays, layout, rank, is_odd, *address)
                slots.append(layout << 32 | rank << 2 | entries[pattern] & 3)
            bounds.append([sum(map(entries.__getitem__, partition)) for partition in self.partitions])
        return slots, bounds


def steps_of(layouts: Layouts, first_layout: int, first_rank: int) -> tuple[NDArray[np.generic], ...]:
    """The arrays `moves`, `places` and `rotated` for one size of pattern, padded to `MOST_TILES`."""
    count, ranks = layouts.count, np.arange(factorial(layouts.count))
    moves = np.full((len(layouts.moves), MOST_TILES, 4), -1, np.int32)
    moves[:, :count] = np.where(layouts.moves < 0, -1, layouts.moves + (first_layout << PLACE_BITS))
    places = np.zeros((len(ranks), MOST_TILES), np.uint8)
    places[:, :count] = np.argsort([*permutations(range(count))])
    rotated = np.zeros((len(ranks), MOST_TILES, MOST_TILES), np.uint16)
    for old, new in zip(*np.nonzero(layouts.rotations[..., 0])):
        run, begin, end = layouts.rotations[old, new]
        rotated[:, old, new] = first_rank + ranks + layouts.offsets[begin + ranks // run % (end - begin)]
    return moves, places, rotated


@inline
def moved(arrays: Arrays, layout: int, rank: int, place: int, way: int) -> tuple[int, int]:
    """The layout and the rank after a move. The layout is -1 if there is no such move."""
    move = arrays.moves[(layout * MOST_TILES + place) * 4 + way]
    rotation = (rank * MOST_TILES + place) * MOST_TILES + (move & MOST_TILES - 1)
    return move >> PLACE_BITS, int(arrays.rotated[rotation])


@inline
def bit_at(arrays: Arrays, address: int) -> int:
    return int(arrays.bits[address >> 3]) >> (address & 7) & 1


@kernel
def entry_of(arrays: Arrays, layout: int, rank: int, is_odd: int, base: int, row_bits: int) -> int:
    """Recover a full entry from the table's single bits, by counting the steps that lead down to the goal."""
    entry, steps, tried = 2 * bit_at(arrays, base + layout * row_bits + rank) + is_odd, 0, 0
    while tried < 4 * MOST_TILES:
        there, rotated = moved(arrays, layout, rank, tried >> 2, tried & 3)
        tried += 1
        if there >= 0 and bit_at(arrays, base + there * row_bits + rotated) == entry - steps - 1 >> 1 & 1:
            layout, rank, steps, tried = there, rotated, steps + 1, 0
    return steps
