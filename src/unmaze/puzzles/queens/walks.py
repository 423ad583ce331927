"""Runs the queens kernels as walks. They visit the same tree as `Queens.moves`, in the same order."""

import numpy as np

from ...runtime.tree import Position, Task, Walk, Want
from ..kernels.jit import Numbers
from . import kernels
from .kernels import BLOCK, PILE, UNTRIED
from .model import Queens

VECTOR_ROWS = 11
"""The SIMD kernel fills this many last rows. With more, a single board would take too long for one step."""


class RowWalk(Walk):
    """Backtracks row by row. A subclass decides what to do with the boards that it finds."""

    def __init__(self, queens: Queens, task: Task) -> None:
        super().__init__(task)
        self.allowed = np.array(queens._allowed, np.int64)
        self.leaves = np.zeros((BLOCK, queens.n), np.int64)
        self.stack = np.zeros((queens.n, 5), np.int64)
        self.nodes = int(len(task.first) == 1)  # the empty board
        path, floor = task.first[1:] or (0,), len(task.stop) - 2
        taken = rising = falling = 0
        for row, index in enumerate(path):
            free = queens._allowed[row] & ~(taken | rising | falling)
            squares = [1 << col for col in range(queens.n) if free >> col & 1]
            following = index if row == len(path) - 1 else index + 1
            end = following if row < floor else task.stop[-1] if row == floor else len(squares)
            bit = sum(squares[index : index + 1])
            self.stack[row] = taken, rising, falling, sum(squares[following:end]), bit.bit_length() - 1
            taken, rising, falling = taken | bit, (rising | bit) << 1 & 0xFFFFFFFF, (falling | bit) >> 1
        self.row = len(path) - 1 if self.stack[len(path) - 1, UNTRIED] else -1
        self.done = self.row < 0

    def position(self) -> Position:
        path, widths = [self.task.first[0]], [1]
        for row, (taken, rising, falling, untried, column) in enumerate(self.stack[: self.row + 1].tolist()):
            free = int(self.allowed[row]) & ~(taken | rising | falling)
            bit = untried & -untried if row == self.row else 1 << column
            path.append((free & bit - 1).bit_count())
            widths.append(free.bit_count())
        return Position(tuple(path), widths)

    def walk(self, top: int, bottom: int, budget: int, most_leaves: int) -> Numbers:
        leaves = self.leaves[:most_leaves]
        self.row, nodes, found = kernels.walk(self.allowed, self.stack, self.row, top, bottom, budget, leaves)
        self.nodes += nodes
        self.done = self.row < 0
        return leaves[:found]


class ScalarWalk(RowWalk):
    """Visits every board one at a time, and so can list the solutions."""

    def __init__(self, queens: Queens, want: Want, task: Task) -> None:
        super().__init__(queens, task)
        self.queens, self.want = queens, want

    def advance(self, budget: int) -> None:
        boards = self.walk(0, self.queens.n, budget, 1 if self.want == "first" else BLOCK).tolist()
        solutions = list(filter(self.queens._is_solution, map(tuple, boards)))
        self.found += len(solutions)
        if self.want != "count":
            self.solutions += solutions


class VectorCount(RowWalk):
    """Counts the solutions below each board that the walk finds, a block of boards at a time.

    The piles are empty between steps, so the walk's position is all that a checkpoint needs.
    """

    def __init__(self, queens: Queens, task: Task) -> None:
        super().__init__(queens, task)
        self.bottom = max(queens.n - VECTOR_ROWS, (queens.n - 1) // 3, 1)
        self.piles, self.sizes = np.zeros(queens.n * PILE, np.uint32), np.zeros(queens.n, np.int64)
        self.nodes_per_board = 1 << (queens.n - self.bottom)  # a guess, until it is measured

    def advance(self, budget: int) -> None:
        goal = self.nodes + budget
        while not self.done and (left := goal - self.nodes) > 0:
            if self.row >= self.bottom:  # the task began further down, as the interpreter's may
                self.found += len(self.walk(self.bottom, len(self.allowed), left, BLOCK))
                continue
            boards = self.walk(0, self.bottom, left, 1 + left // self.nodes_per_board)
            found, nodes = kernels.complete(self.allowed, boards, self.bottom, self.piles, self.sizes)
            self.found += found
            self.nodes += nodes
            self.nodes_per_board = 1 + (self.nodes_per_board + nodes // max(len(boards), 1)) // 2


def warm_up(want: Want) -> None:
    """Load or compile the kernels now, so that this time is not counted as the search's."""
    tiny = Queens(4)
    (VectorCount(tiny, Task()) if want == "count" else ScalarWalk(tiny, want, Task())).advance(2)
