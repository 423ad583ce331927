"""The exact cover kernel as a walk."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..problem import State
from ..runtime.options import Options
from ..runtime.tree import Job, Position, Task, Walk, Want
from . import kernels
from .kernels import COUNT, END, INDEX
from .matrix import Dense, Matrix, Sparse

NOTHING = Matrix.of_columns([], 0, 0)
NO_END = 1 << 62

Finish = Callable[[list[int]], State | None]
"""Turns the chosen options into a solution, or into None if they are not to count. A count needs none."""


def cover_job(matrix: Matrix, want: Want, options: Options, finish: Finish | None) -> Job:
    is_dense = matrix.is_best_dense
    forms = (matrix if is_dense else NOTHING).dense(), (NOTHING if is_dense else matrix).sparse()
    # This loads the kernel.
    CoverWalk(NOTHING, NOTHING.dense(), NOTHING.sparse(), True, want, None, None, Task()).advance(1)
    walk = partial(CoverWalk, matrix, *forms, is_dense, want, options.max_depth, finish)
    return Job(walk, "native", nodes_per_second=5e6 if is_dense else 1e6)


class CoverWalk(Walk):
    def __init__(
        self,
        matrix: Matrix,
        dense: Dense,
        sparse: Sparse,
        is_dense: bool,
        want: Want,
        max_depth: int | None,
        finish: Finish | None,
        task: Task,
    ) -> None:
        super().__init__(task)
        self.want, self.finish, self.is_dense = want, finish, is_dense
        self.deepest = -1 if max_depth is None else min(max_depth, NO_END)
        self.dense = dense._replace(
            words=dense.words.copy(), places=dense.places.copy(), sizes=dense.sizes.copy()
        )
        self.sparse = Sparse._make(array.copy() for array in sparse)
        self.choices = np.zeros(matrix.option_count + 2, np.int32)
        self.written = np.zeros(
            (2 * matrix.deepest + (4 if want == "first" else 1 << 16)) * bool(finish), np.int32
        )

        # The task's path goes into the indices, and the kernel follows it down by itself.
        self.levels = np.zeros((max(matrix.deepest + 2, len(task.first)), 4), np.int64)
        self.levels[:, END], self.levels[0, COUNT], self.depth = NO_END, 1, 0
        self.levels[1 : len(task.first), INDEX] = task.first[1:]
        self.levels[: len(task.stop), END] = [*(index + 1 for index in task.stop[:-1]), task.stop[-1]]
        while self.nodes < len(task.first) - 1 and not self.done:
            self.advance(len(task.first) - 1 - self.nodes)
        self.nodes = 0

    def advance(self, budget: int) -> None:
        state = self.dense, self.sparse, self.is_dense, self.levels, self.choices, self.depth
        self.depth, nodes, found, length, is_cut = kernels.search(*state, self.deepest, budget, self.written)
        self.nodes, self.cut, self.done = self.nodes + nodes, self.cut or is_cut, self.depth < 0
        if self.finish:
            written, at, found = self.written[:length].tolist(), 0, 0
            while at < length:
                solution, at = self.finish(written[at + 1 : at + 1 + written[at]]), at + 1 + written[at]
                found += solution is not None
                if solution is not None and self.want != "count":
                    self.solutions.append(solution)
        self.found += found

    def position(self) -> Position:
        levels = self.levels[: self.depth + 1]
        return Position(
            (*(levels[:-1, INDEX] - 1).tolist(), int(levels[-1, INDEX])), levels[:, COUNT].tolist()
        )

    def memory(self) -> int:
        return sum(array.nbytes for array in self.sparse) + self.choices.nbytes
