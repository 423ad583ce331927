"""Breadth-first search with one bit for each state. It serves `explore`, and builds the pattern tables.

Each layout (see `ranking`) has a bitmap of ranks, which is cut into *rows*. Every move changes a layout's
colour and can be undone. So the next layer is the neighbours of the last layer, minus the layer before that,
which it overwrites. No other layer is kept (Korf et al., 2005):

    rows of one colour     │ depth d - 1 │  ->  │ depth d + 1 │
    rows of the other      │ depth d     │      │ depth d     │

Rows are long enough that a move either keeps a rank inside its row, or shifts whole words of ranks.
"""

import threading
from collections.abc import Iterator
from math import factorial
from time import perf_counter
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...runtime.threads import in_parallel
from ..kernels.bits import popcount, trailing_zeros
from ..kernels.jit import Numbers, inline, kernel
from .board import Shape
from .ranking import PLACE_BITS, layouts_of

Words: TypeAlias = NDArray[np.uint64]

WHOLE_WORDS = 8
"""From this number of tiles up, their permutations fill a whole number of 64-bit words."""
CALL_WORDS, STEP_SECONDS = 1 << 15, 0.05
NO_ROWS = np.zeros((0, 0), np.uint64)


class BitmapBFS:
    """Searches from the board that has the tile `followed[cell]` in each cell. Other tiles are ignored."""

    def __init__(self, shape: Shape, followed: dict[int, int], blank: int, workers: int) -> None:
        self.layouts, self.workers = layouts_of(shape, len(followed)), workers
        self.row_bits = factorial(min(len(followed), WHOLE_WORDS + shape.cols - 1))
        self.rows_each = factorial(len(followed)) // self.row_bits
        self.rows = np.zeros((len(self.layouts.cells) * self.rows_each, -(-self.row_bits // 64)), np.uint64)
        self.depths, self.sizes = self.contents = np.zeros((2, len(self.rows)), np.int64)
        """For each row, the depth of its layer and its number of states. A checkpoint saves these."""
        layout, rank = self.layouts.state(followed, blank)
        row, bit = divmod(layout * self.rows_each * self.row_bits + rank, self.row_bits)
        self.rows[row, bit // 64], self.sizes[row] = 1 << bit % 64, 1
        self.is_odd = np.repeat(self.layouts.colours != self.layouts.colours[layout], self.rows_each)
        self.layers, self.is_halted, self.locks = [1], False, [threading.Lock() for _ in range(workers)]
        self.expand_rows(np.arange(0), NO_ROWS)  # loads the kernel

    def expand_rows(self, targets: Numbers, copy: Words) -> None:
        plan = self.layouts.moves, self.layouts.rotations, self.layouts.offsets
        reached = np.zeros(self.rows.shape[1] + 1, np.uint64)
        expand_rows(self.rows, self.depths, self.sizes, *plan, targets, len(self.layers), copy, reached)

    def rows_at(self, depth: int) -> Numbers:
        return np.flatnonzero(self.is_odd == depth % 2)

    def next_layer(self, copy: Words = NO_ROWS) -> Iterator[None]:
        """Find the next layer in short steps. Its bits are added to `copy`, and its size to `layers`."""
        ours = self.rows_at(len(self.layers))
        targets, each = ours[self.depths[ours] < len(self.layers)], 1 + CALL_WORDS // self.rows.shape[1]
        calls = [targets[at : at + each] for at in range(0, len(targets), each)]
        waiting, done = iter(calls), []

        def work(worker: int) -> None:
            deadline = perf_counter() + STEP_SECONDS
            for call in waiting:
                with self.locks[worker]:
                    if self.is_halted:
                        break
                    self.expand_rows(call, copy)
                done.append(call)
                if perf_counter() > deadline:
                    break

        while len(done) < len(calls):
            in_parallel(min(self.workers, len(calls) - len(done)), work)
            yield
        if size := int(self.sizes[ours].sum()):
            self.layers.append(size)

    def halt(self) -> None:
        """Stop all changes to the rows, even if Ctrl-C has left a thread running."""
        self.is_halted = True
        for lock in self.locks[1:]:
            with lock:
                pass

    def members(self, indices: list[int]) -> Iterator[tuple[int, int]]:
        """Yield the mask of cells and the rank of the states with these indices in the last layer."""
        ours = self.rows_at(len(self.layers) - 1)
        ends, last = np.cumsum(self.sizes[ours]), -1
        for index, at in zip(indices, np.searchsorted(ends, indices, "right").tolist()):
            layout, part = divmod(row := int(ours[at]), self.rows_each)
            if row != last:
                bits = np.unpackbits(self.rows[row].astype("<u8").view(np.uint8), bitorder="little")
                ranks, last = part * self.row_bits + np.flatnonzero(bits), row
            yield int(self.layouts.cells[layout]), int(ranks[index - ends[at]])


@kernel
def expand_rows(
    rows: Words,
    depths: Numbers,
    sizes: Numbers,
    moves: NDArray[np.int32],
    rotations: Numbers,
    offsets: Numbers,
    targets: Numbers,
    depth: int,
    copy: Words,
    reached: Words,
) -> None:
    """Replace the contents of the rows `targets` with their part of the next layer. `reached` is all 0."""
    rows_each = len(rows) // len(moves)
    for target in targets:
        layout, part = divmod(target, rows_each)
        is_reached = False
        for place in range(moves.shape[1]):
            for move in moves[layout, place]:
                if move >= 0:
                    first, there = (move >> PLACE_BITS) * rows_each, move & (1 << PLACE_BITS) - 1
                    run, begin, end = rotations[place, there]
                    if there != place and run % 64 == 0:
                        is_reached |= fetch_runs(rows, sizes, first, part, run, offsets[begin:end], reached)
                    elif sizes[first + part]:
                        is_reached = True
                        if there == place:
                            add(rows[first + part], reached)
                        else:
                            run, begin, end = rotations[there, place]
                            rotate_window(rows[first + part], run, offsets[begin:end], reached)
        if is_reached or sizes[target]:
            sizes[target] = keep_new(reached, rows[target])
            if len(copy):
                add(rows[target], copy[target])
        depths[target] = depth


@inline
def add(source: Words, target: Words) -> None:
    for at in range(len(source)):
        target[at] |= source[at]


@inline
def fetch_runs(
    rows: Words, sizes: Numbers, first: int, part: int, run: int, offsets: Numbers, reached: Words
) -> bool:
    """Add to `reached` the states that come from the layout at row `first`, where runs are whole words."""
    words, has_any = rows.shape[1], False
    length = min(run // 64, words)
    for at in range(0, words, length):
        word = part * words + at
        row, begin = divmod(word + offsets[64 * word // run % len(offsets)] // 64, words)
        if sizes[first + row]:
            add(rows[first + row, begin : begin + length], reached[at:])
            has_any = True
    return has_any


@inline
def rotate_window(source: Words, run: int, offsets: Numbers, target: Words) -> None:
    one, per_run, per_table = np.uint64(1), 1 / run, 1 / (run * len(offsets))  # floats divide faster
    for at in range(len(source)):
        word = source[at]
        while word:
            bit = trailing_zeros(word)
            rank = 64 * at + bit
            runs, tables = int((rank + 0.5) * per_run), int((rank + 0.5) * per_table)
            length = min((runs + 1) * run - rank, 64)
            piece = word >> np.uint64(bit) & (one << np.uint64(length - 1) << one) - one
            word ^= piece << np.uint64(bit)
            rank += offsets[runs - tables * len(offsets)]
            target[rank >> 6] |= piece << np.uint64(rank & 63)
            target[(rank >> 6) + 1] |= piece >> one >> np.uint64(~rank & 63)


@inline
def keep_new(reached: Words, row: Words) -> int:
    """Replace a row with the reached states that were not in it, and return their number."""
    size = 0
    for at in range(len(row)):
        row[at] = reached[at] & ~row[at]
        reached[at] = 0
        size += popcount(row[at])
    return size
