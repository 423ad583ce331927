"""Ranking: numbers the states of a subset of the tiles, where the other tiles are ignored.

A state is a *layout* and a *rank*. The layout is the set of cells that the tiles are in, with the free region
that the blank is in. The rank numbers the order of the tiles, read row by row. A tile's *place* is its index
in that order.

    . 5 2      a move sideways keeps the order 5 2 7, and so the rank
    7 . .      when 5 moves down, it passes 2 and 7: that *rotates* a window of the order

A rank's digits are a Lehmer code: each says how many later tiles are smaller. So a rotation adds an offset
that depends only on the window's digits. Ranks that differ only in later digits, a *run*, move together.
"""

from functools import cache
from itertools import combinations, permutations, product
from math import factorial

import numpy as np

from ..kernels.jit import Numbers
from .board import Shape

PLACE_BITS = 4


class Layouts:
    """The layouts of `count` tiles, in order of their cells, and the moves between them."""

    def __init__(self, shape: Shape, count: int) -> None:
        self.count = count
        bits = [1 << cell for cell in range(shape.cells)]
        sets = np.sort(np.fromiter(map(sum, combinations(bits, count)), np.int64))
        self.cells, self.regions = with_regions(shape, sets)
        """For each layout, two masks: the cells of the tiles, and the cells that the blank can reach."""
        black = sum(bit for cell, bit in enumerate(bits) if shape.distance(cell, 0) % 2)
        self.colours = np.bitwise_count(self.cells & black) % 2
        """Each layout's colour, 0 or 1. Every move changes it, as on a chessboard."""

        self.moves = np.full((len(self.cells), count, 4), -1, np.int32)
        """By layout, place and the blank's direction: the next layout and the tile's new place, or -1."""
        later = self.cells.copy()
        beside = np.array([[0 if cell < 0 else 1 << cell for cell in cells] for cells in shape.beside])
        for place in range(count):
            tile = later & -later
            later ^= tile
            for way in range(4):
                blank = beside[np.bitwise_count(tile - 1), way ^ 1]
                able = np.flatnonzero(self.regions & blank)
                after = self.cells[able] ^ tile[able] ^ blank[able]
                new_place = np.bitwise_count(after & blank[able] - 1)
                self.moves[able, place, way] = self.number(after, tile[able]) << PLACE_BITS | new_place

        self.rotations, offsets = np.zeros((count, count, 3), np.int64), list[int]()
        """By old place and new place: the length of a run, and where its offsets begin and end."""
        for old, new in product(range(count), repeat=2):
            if abs(old - new) < shape.cols:
                table = rank_offsets(count, old, new)
                run = factorial(count - 1 - max(old, new))
                self.rotations[old, new] = run, len(offsets), len(offsets) + len(table)
                offsets += table
        self.offsets = np.array(offsets)

    def number(self, cells: Numbers, blanks: Numbers) -> Numbers:
        """The numbers of the layouts with these masks of cells, and with the blank at these bits."""
        numbers = np.searchsorted(self.cells, cells)
        while (is_elsewhere := self.regions[numbers] & blanks == 0).any():
            numbers += is_elsewhere
        return numbers

    def state(self, tiles: dict[int, int], blank: int) -> tuple[int, int]:
        """The layout and the rank, given the tile in each cell."""
        [layout] = self.number(np.array([sum(1 << cell for cell in tiles)]), np.array([1 << blank]))
        return int(layout), rank_of([tiles[cell] for cell in sorted(tiles)])


layouts_of = cache(Layouts)


def with_regions(shape: Shape, sets: Numbers) -> tuple[Numbers, Numbers]:
    """Pair each set of cells with each connected region of the cells that it leaves free."""
    cols, board = shape.cols, (1 << shape.cells) - 1
    left = sum(1 << cell for cell in range(0, shape.cells, cols))
    free, found = board ^ sets, []
    while len(sets):
        region, grown = np.zeros_like(free), free & -free
        while (region != grown).any():
            region = grown
            grown = (
                region | region << cols | region >> cols | region << 1 & ~left | (region & ~left) >> 1
            ) & free
        found.append((sets, region))
        sets, free = sets[free != region], (free ^ region)[free != region]
    cells, regions = map(np.concatenate, zip(*found))
    order = np.argsort(cells, kind="stable")
    return cells[order], regions[order]


def rank_offsets(count: int, source: int, target: int) -> list[int]:
    """For each value of a window's digits, what moving a tile from one end to the other adds to the rank."""
    first, last = sorted((source, target))
    index = {window: at for at, window in enumerate(permutations(range(count - first), last - first + 1))}
    shift = 1 if source < target else -1
    return [
        (index[window[shift:] + window[:shift]] - at) * factorial(count - 1 - last)
        for window, at in index.items()
    ]


def rank_of(order: list[int]) -> int:
    rank = 0
    for at, label in enumerate(order):
        rank = rank * (len(order) - at) + sum(later < label for later in order[at:])
    return rank


def order_of(rank: int, labels: list[int]) -> list[int]:
    left = sorted(labels)
    return [left.pop(rank // factorial(len(left) - 1) % len(left)) for _ in labels]
