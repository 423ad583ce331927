"""Breadth-first search on boards packed into a word: four bits a cell, cell 0 lowest."""

import numpy as np
from numpy.typing import NDArray

from ..native.bits import lowest, prefetch
from ..native.jit import inline, kernel
from ..search.breadth import Breadth, Question
from .board import Shape, Tiles

BLOCK = 64
"""Boards expanded before their children are looked up, so that the cache misses overlap."""


class PackedBreadth(Breadth):
    """`boards` is the queue, `parents` links it back, and `seen` is an open-addressed set of it."""

    engine = "native"

    def __init__(
        self, shape: Shape, start: Tiles, goal: Tiles, question: Question, max_depth: int | None
    ) -> None:
        super().__init__(question, max_depth)
        self.cells, self.goal = shape.cells, packed(goal)
        self.sources = np.array([[*moves.values(), -1, -1, -1, -1][:4] for moves in shape.sources])
        self.boards = np.full(1, packed(start))
        self.parents = np.zeros(1, np.uint32)
        self.grow()
        self.expand(range(0), 1)
        expand(self.sources, self.boards, self.parents, self.seen, 0, 0, 1, 1)

    def grow(self) -> None:
        capacity = max(4 * len(self.boards), 1 << 12)
        self.boards.resize(capacity, refcheck=False)
        self.parents.resize(capacity, refcheck=False)
        self.seen = np.zeros(2 * capacity, np.int64)
        self.unseen = range(self.nodes)

    def test(self, numbers: range) -> int:
        self.goals += [
            numbers[at] for at in np.flatnonzero(self.boards[numbers.start : numbers.stop] == self.goal)
        ]
        return len(numbers)

    def expand(self, numbers: range, room: int) -> int:
        if self.unseen:
            batch, self.unseen = self.unseen[:room], self.unseen[room:]
            remember(self.seen, self.boards[batch.start : batch.stop])
            return 0
        full = min(self.nodes + room, len(self.boards) - 4 * BLOCK)
        if full <= self.nodes:
            self.grow()
            return 0
        tables = self.sources, self.boards, self.parents, self.seen
        reached, self.nodes = expand(*tables, numbers.start, numbers.stop, self.nodes, full)
        return int(reached - numbers.start)

    def state(self, number: int) -> Tiles:
        return tuple(int(self.boards[number]) >> 4 * cell & 15 for cell in range(self.cells))

    def parent(self, number: int) -> int:
        return int(self.parents[number])

    def ways(self, number: int) -> int:
        raise TypeError("this search keeps one path to each board")


def packed(tiles: Tiles) -> np.int64:
    return np.uint64(sum(tile << 4 * cell for cell, tile in enumerate(tiles))).astype(np.int64)


@inline
def home(seen: NDArray[np.int64], board: int) -> int:
    return ((board ^ board >> 29) * -0x61C8864680B583EB >> 32) & (len(seen) - 1)


@inline
def add(seen: NDArray[np.int64], board: int) -> bool:
    slot = home(seen, board)
    while seen[slot] and seen[slot] != board:
        slot = (slot + 1) & (len(seen) - 1)
    is_new, seen[slot] = not seen[slot], board
    return is_new


@kernel
def remember(seen: NDArray[np.int64], boards: NDArray[np.int64]) -> None:
    for board in boards:
        add(seen, board)


@kernel
def expand(
    sources: NDArray[np.int64],
    boards: NDArray[np.int64],
    parents: NDArray[np.uint32],
    seen: NDArray[np.int64],
    number: int,
    stop: int,
    size: int,
    full: int,
) -> tuple[int, int]:
    while number < stop and size < full:
        end = size
        for parent in range(number, min(stop, number + min(BLOCK, full - size))):
            board = boards[parent]
            blank = lowest(~(board | board >> 1 | board >> 2 | board >> 3) & 0x1111111111111111) >> 2
            for source in sources[blank]:
                if source >= 0:
                    tile = board >> 4 * source & 15
                    boards[end], parents[end] = board ^ tile << 4 * source ^ tile << 4 * blank, parent
                    prefetch(seen, home(seen, boards[end]))
                    end += 1
            number += 1
        for child in range(size, end):
            boards[size], parents[size] = boards[child], parents[child]
            size += add(seen, boards[child])
    return number, size
