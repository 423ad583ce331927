"""Counts queens on an empty board by meeting in the middle: chooses the subproblems, and walks them.

In a checkpoint, the path `[0, p]` is place p, counted from the start of the part if there is one. The scheme
`"bands"` has the places of `ByMiddleRows`, and `"halves"` those of `ByColumnSet`, which checkpoints of
format 1 used up to N = 24. With `unique`, the roots 1 and 2 are the searches for the half and quarter turns.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from ...compiler.marshalling.arrays import aligned_zeros
from ...runtime.options import Options
from ...runtime.tree import Job, Position, Task, Walk
from ..kernels.jit import Numbers
from ..kernels.lanes import ROW
from .by_column_set import ByColumnSet, listing_memory
from .by_middle_rows import ByMiddleRows
from .four_russians import BLOCK, CHUNKS, TABLE
from .half_boards import join
from .kernels import PILE
from .orthogonal_vectors import PairWorkspace
from .subproblems import Batch, Subproblems

SIZES = range(13, 29)
"""The board sizes that are counted this way. On a smaller board, backtracking is quicker."""
MIDDLE_ROWS_FROM = 21
"""On a smaller board, `ByMiddleRows` loses more by making halves again than it gains by symmetry."""
NODES_PER_SECOND = 1e9
BATCH = 1024
MOST_PAIRS = 1_500_000
LISTED_PER_HALF = 8
"""The room for the stack of lists in `count_pairs`, as a multiple of the room for one side's halves."""
BYTES_PER_HALF = 8 + 8 * LISTED_PER_HALF
FIXED_BYTES = 1 << 18
MOST_HALVES, ENOUGH_HALVES = 1 << 22, 1 << 15
"""The room for one side's halves: the most that is ever taken, and the least that is still quick."""


def subproblems_for(n: int, options: Options, scheme: str | None) -> Subproblems | None:
    """The subproblems of a checkpoint's scheme, or else of the quickest scheme that fits in memory."""
    if scheme is None and n in SIZES:
        each = FIXED_BYTES + BYTES_PER_HALF * min(most_halves(n // 2), ENOUGH_HALVES)
        if (spare := options.memory_limit - options.workers * each) >= 0:
            scheme = "halves" if n < MIDDLE_ROWS_FROM and listing_memory(n) <= spare else "bands"
    return ByColumnSet(n) if scheme == "halves" else ByMiddleRows(n) if scheme == "bands" else None


def most_halves(rows: int) -> int:
    """An estimate of the most ways to fill this many rows in one subproblem."""
    return min(int(200_000 * 6.8 ** (rows - 10)) + 500, MOST_HALVES)


def join_job(subproblems: Subproblems, options: Options) -> Job:
    room = ((options.memory_limit - subproblems.memory) // options.workers - FIXED_BYTES) // BYTES_PER_HALF
    wanted = most_halves((subproblems.n - subproblems.middle_rows + 1) // 2)
    spaces = Workspaces(min(wanted, max(room, ENOUGH_HALVES // 8)))
    with spaces.borrowed() as space:  # load the kernels now, outside the search's time
        batch = subproblems.batch(0, 1)
        join(batch.boards, batch.weights, subproblems.middle_rows, batch.key, 0, space)
    walk = partial(JoinWalk, subproblems, spaces)
    return Job(walk, "native", scheme=subproblems.scheme, nodes_per_second=NODES_PER_SECOND)


class Workspaces:
    """A pool of workspaces. A walk borrows one only during a step, so one for each thread is enough."""

    def __init__(self, halves: int, most_pairs: int = MOST_PAIRS) -> None:
        self.halves, self.most_pairs = halves, most_pairs
        self.idle: list[PairWorkspace] = []

    @contextmanager
    def borrowed(self) -> Iterator[PairWorkspace]:
        try:
            space = self.idle.pop()
        except IndexError:
            space = self.new()
        yield space
        self.idle.append(space)

    def new(self) -> PairWorkspace:
        halves = self.halves // ROW * ROW + 3 * ROW
        words = LISTED_PER_HALF * halves + 2 * BLOCK | 1023  # avoids cache conflicts at multiples of 4 kB
        return PairWorkspace(
            allowed=np.zeros(16, np.int64),
            piles=aligned_zeros(16 * PILE, np.uint32),
            sizes=np.zeros(16, np.int64),
            halves=aligned_zeros(2 * halves, np.uint32),
            words=aligned_zeros(2 * (words + 1 + 33 * ROW), np.uint32),
            waiting=np.zeros((66, 6), np.int64),  # each split adds one entry and uses up one of 64 bits
            frequencies=np.zeros((2, 64), np.int64),
            tables=aligned_zeros(CHUNKS * TABLE, np.uint32),
            most_pairs=self.most_pairs,
        )


class JoinWalk(Walk):
    """Counts a range of subproblems. Its tree is flat: the root has a child for each place in their list."""

    def __init__(self, subproblems: Subproblems, spaces: Workspaces, task: Task) -> None:
        super().__init__(task)
        self.subproblems, self.spaces = subproblems, spaces
        self.places = subproblems.places[(*task.first, 0)[1] : (*task.stop, None)[1]]
        self.batch: Batch | None = None

    def advance(self, budget: int) -> None:
        goal = self.nodes + budget
        with self.spaces.borrowed() as space:
            while self.places and self.nodes < goal:
                self.count_some(goal - self.nodes, space)
        self.done = not self.places

    def count_some(self, budget: int, space: PairWorkspace) -> None:
        coming = self.places[:BATCH]
        batch = self.batch or self.subproblems.batch(coming.start, coming.stop)
        done, had_room = self.count(batch, budget, space)
        if not had_room:
            self.count_in_pieces(batch, done, space)
            done += 1
        self.places = self.places[done * batch.places :]
        rest = batch._replace(boards=batch.boards[done:], weights=batch.weights[done:])
        self.batch = rest if len(rest.boards) else None

    def count(self, batch: Batch, budget: int, space: PairWorkspace) -> tuple[int, bool]:
        done, found, nodes, had_room = join(
            batch.boards, batch.weights, self.subproblems.middle_rows, batch.key, budget, space
        )
        self.found, self.nodes = self.found + found, self.nodes + nodes
        return done, had_room

    def count_in_pieces(self, batch: Batch, index: int, space: PairWorkspace) -> None:
        pieces = cut(batch.boards[index], self.subproblems.middle_rows)
        while pieces:
            piece = pieces.pop()
            alone = batch._replace(boards=piece[None], weights=batch.weights[index:])
            if not self.count(alone, 1, space)[1]:
                pieces += cut(piece, self.subproblems.middle_rows)

    def position(self) -> Position:
        every = self.subproblems.places
        return Position((0, self.places.start - every.start), (1, len(every)))


def cut(board: Numbers, middle_rows: int) -> list[Numbers]:
    """Split a board by the queen of the open row nearest the middle, which restricts both halves most."""
    n, upper = len(board), (len(board) - middle_rows) // 2
    open_rows = [row for row in (*range(upper), *range(upper + middle_rows, n)) if board[row].bit_count() > 1]
    row = min(open_rows, key=lambda row: abs(2 * row - (n - 1)))
    distances, pieces = abs(np.arange(n) - row), []
    for queen in (1 << col for col in range(n) if board[row] >> col & 1):
        pieces.append(board & ~(queen | queen << distances | queen >> distances))
        pieces[-1][row] = queen
    return pieces
