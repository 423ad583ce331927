"""Breadth-first search with a bit for each state: for the census of a board, and for pattern tables.

Some tiles are followed, and the rest are as good as blank. A state is a *layout* (the cells that the
followed tiles are in, and the region between them that the blank is in) and the *rank* of their order,
read row by row. Each layout has a bitmap of ranks.

    . 5 2      sideways, the order 5 2 7 stays: the whole bitmap moves, 64 states to a word
    7 . .      down, 5 passes 2 and 7: that turns a window of the order, and adds an offset to the rank

A rank's digits say how many later tiles are smaller, so the offset depends only on the window's digits.
Ranks that differ only in later digits, a *run*, move together.

Every move changes the colour of a layout, as on a chessboard. So one array holds both the frontier, in
layouts of one colour, and the next layer, in those of the other.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise, permutations
from math import factorial
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from ..native.bits import lowest, popcount
from ..native.jit import inline, kernel
from ..runtime.threads import in_parallel
from .board import Shape

Words = NDArray[np.uint64]
Numbers = NDArray[np.int64]

STEP_WORDS = 1 << 18
NO_DEPTHS = np.zeros((0, 0), np.uint8)


class Layouts:
    """The layouts of `count` tiles, in order of their cells, and the moves into each."""

    def __init__(self, shape: Shape, count: int) -> None:
        beside = [[*sources.values()] for sources in shape.sources]
        self.masks = [sum(1 << cell for cell in cells) for cells in combinations(range(shape.cells), count)]
        self.number: dict[tuple[int, int], int] = {}
        """The layout for each set of cells and each place of the blank."""
        regions: list[tuple[int, int, list[int]]] = []
        for index, mask in enumerate(self.masks):
            for cell in range(shape.cells):
                if not mask >> cell & 1 and (mask, cell) not in self.number:
                    self.number[mask, cell], region = len(regions), [cell]
                    for here in region:
                        for there in beside[here]:
                            if not mask >> there & 1 and (mask, there) not in self.number:
                                self.number[mask, there] = len(regions)
                                region.append(there)
                    regions.append((index, mask, region))

        offsets, starts, moves = [0], {}, []
        for layout, (_, mask, region) in enumerate(regions):
            for blank, tile in ((a, b) for a in region for b in beside[a] if mask >> b & 1):
                before = mask ^ 1 << tile | 1 << blank  # the tile came from where the blank now is
                turn = (before & (1 << blank) - 1).bit_count(), (mask & (1 << tile) - 1).bit_count()
                if turn not in starts:
                    table = rank_offsets(count, *turn)
                    starts[turn] = (
                        factorial(count - 1 - max(turn)),
                        len(offsets),
                        len(table) * (turn[0] != turn[1]),
                    )
                    offsets += table
                moves.append((layout, self.number[before, tile], *starts[turn]))
        black = sum(1 << cell for cell in range(shape.cells) if shape.distance(cell, 0) % 2)
        self.mask_of = np.array([index for index, _, _ in regions])
        self.colours = np.array([(mask & black).bit_count() % 2 for _, mask, _ in regions])
        self.moves, self.offsets = np.array(moves), np.array(offsets)
        self.first_move = np.searchsorted(self.moves[:, 0], np.arange(len(regions) + 1))


layouts_of = cache(Layouts)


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


class Flood:
    """Spreads from the board on which the tile `followed[cell]` is in each cell, a layer at a time."""

    def __init__(
        self, shape: Shape, followed: dict[int, int], blank: int, workers: int, with_depths: bool
    ) -> None:
        self.layouts, self.workers = layouts_of(shape, len(followed)), workers
        orders, count = factorial(len(followed)), len(self.layouts.colours)
        self.words = (orders + 63) // 64
        self.seen, self.frontier = (np.zeros((count, self.words + 1), np.uint64) for _ in range(2))
        self.sizes = np.zeros(count, np.int64)
        self.depths = np.full((len(self.layouts.masks), orders), 255, np.uint8) if with_depths else NO_DEPTHS
        """The fewest moves to each placing of the tiles, wherever the blank is."""
        start = self.layouts.number[sum(1 << cell for cell in followed), blank]
        rank = rank_of([followed[cell] for cell in sorted(followed)])
        self.frontier[start, rank // 64] = 1 << rank % 64
        self.colour, self.layers = int(self.layouts.colours[start]), list[int]()
        self.settle(np.array([start]), rank // 64, rank // 64 + 1)
        self.spread(np.array([start]), 0, 0)  # loads the kernel
        self.layers.append(1)

    def spread(self, targets: Numbers, begin: int, end: int) -> None:
        plan = self.layouts
        spread(self.frontier, self.sizes, plan.moves, plan.first_move, plan.offsets, targets, begin, end)

    def settle(self, targets: Numbers, begin: int, end: int) -> None:
        bitmaps = self.frontier, self.seen, self.sizes
        settle(*bitmaps, targets, begin, end, self.depths, self.layouts.mask_of, len(self.layers))

    def fill(self, groups: list[Numbers]) -> Iterator[bool]:
        for targets in groups:
            self.sizes[targets] = 0
            for step in self.spread, self.settle:
                for begin in range(0, self.words, STEP_WORDS):
                    step(targets, begin, min(begin + STEP_WORDS, self.words))
                    yield True

    def next_layer(self) -> Iterator[None]:
        """Find the next layer, a moment at a time. If it has any states, it is added to `layers`."""
        targets = np.flatnonzero(self.layouts.colours != self.colour)
        masks = self.layouts.mask_of[targets]  # layouts with the same cells share depths, so also a thread
        cuts = np.unique([*np.searchsorted(masks, masks[:: 1 + STEP_WORDS // 4 // self.words]), len(targets)])
        groups = [targets[begin:end] for begin, end in pairwise(cuts)]
        shares = [
            self.fill(groups[worker :: self.workers]) for worker in range(min(self.workers, len(groups)))
        ]
        busy = [True] * len(shares)

        def work(worker: int) -> None:
            deadline = perf_counter() + 0.05
            while busy[worker] and perf_counter() < deadline:
                busy[worker] = next(shares[worker], False)

        while any(busy):
            in_parallel(len(shares), work)
            yield
        if size := int(self.sizes[targets].sum()):
            self.colour ^= 1
            self.layers.append(size)

    def members(self, indices: list[int]) -> Iterator[tuple[int, int]]:
        """The cells and the rank of some states of the last layer, by their indices in it."""
        waiting = np.array(sorted(indices), np.int64)
        for layout in np.flatnonzero(self.layouts.colours == self.colour):
            here, waiting = (
                waiting[waiting < self.sizes[layout]],
                waiting[waiting >= self.sizes[layout]] - self.sizes[layout],
            )
            ends = np.cumsum(np.bitwise_count(self.frontier[layout]), dtype=np.int64) if len(here) else here
            for index, at in zip(here.tolist(), np.searchsorted(ends, here, "right").tolist()):
                bits = [bit for bit in range(64) if int(self.frontier[layout, at]) >> bit & 1]
                yield self.layouts.masks[self.layouts.mask_of[layout]], 64 * at + bits[index - ends[at]]


@kernel
def spread(
    frontier: Words,
    sizes: Numbers,
    moves: Numbers,
    first_move: Numbers,
    offsets: Numbers,
    targets: Numbers,
    begin: int,
    end: int,
) -> None:
    """Make every move into these layouts, from a stretch of each source's bitmap."""
    for target in targets:
        for move in range(first_move[target], first_move[target + 1]):
            _, source, run, table, table_size = moves[move]
            if sizes[source] and table_size:
                turn_window(
                    frontier[source], frontier[target], begin, end, run, offsets[table : table + table_size]
                )
            elif sizes[source]:
                these, those = frontier[source, begin:end], frontier[target, begin:end]
                for at in range(len(these)):
                    those[at] |= these[at]


@inline
def turn_window(source: Words, target: Words, begin: int, end: int, run: int, offsets: Numbers) -> None:
    one, per_run, per_table = np.uint64(1), 1 / run, 1 / (run * len(offsets))  # floats divide sooner
    for at in range(begin, end):
        word = source[np.uint64(at)]
        while word:
            bit = lowest(word)
            rank = 64 * at + bit
            runs, tables = int((rank + 0.5) * per_run), int((rank + 0.5) * per_table)
            length = min((runs + 1) * run - rank, 64)
            piece = word >> np.uint64(bit) & (one << np.uint64(length - 1) << one) - one
            word ^= piece << np.uint64(bit)
            rank += offsets[np.uint64(runs - tables * len(offsets))]
            target[np.uint64(rank >> 6)] |= piece << np.uint64(rank & 63)
            target[np.uint64((rank >> 6) + 1)] |= piece >> one >> np.uint64(~rank & 63)


@kernel
def settle(
    frontier: Words,
    seen: Words,
    sizes: Numbers,
    targets: Numbers,
    begin: int,
    end: int,
    depths: NDArray[np.uint8],
    mask_of: Numbers,
    depth: int,
) -> None:
    """Keep only the states that are new, count them, and note their depth."""
    for target in targets:
        new, old, size = frontier[target, begin:end], seen[target, begin:end], 0
        for at in range(len(new)):
            new[at] &= ~old[at]
            old[at] |= new[at]
            size += popcount(new[at])
        sizes[target] += size
        if size and len(depths):
            row = depths[mask_of[target], 64 * begin :]
            for at in range(len(new)):
                word = new[at]
                while word:
                    rank = np.uint64(64 * at + lowest(word))
                    row[rank] = min(row[rank], depth)
                    word &= word - np.uint64(1)
