"""The exact cover kernel as a walk."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from ..problem import State
from ..runtime.options import Options
from ..runtime.search import Notes
from ..runtime.setup import Setup
from ..runtime.tree import Job, Position, Task, Walk, Want
from .kernels import COUNT, END, FIRST, INDEX, search
from .matrix import Dense, Matrix, Needs, Sparse
from .table import Table
from .times_kernels import search_with_times

NOTHING = Matrix.of(Table([], 0, {}))
NO_END = 1 << 62

Finish = Callable[[list[int]], State | None]
"""Turns the chosen options into a solution, or into None if they are not to count. A count needs none."""


class Forms(NamedTuple):
    """A matrix as the kernels take it. The form that is not in use is empty."""

    needs: Needs | None
    dense: Dense
    sparse: Sparse
    is_dense: bool

    @classmethod
    def of(cls, matrix: Matrix, setup: Setup) -> Self:
        is_dense = matrix.is_best_dense
        dense, sparse = (matrix, NOTHING) if is_dense else (NOTHING, matrix)
        needs = None if matrix.times is None else matrix.needs()
        return cls(needs, dense.dense(setup), sparse.sparse(setup), is_dense)

    def copy(self) -> Self:
        """With its own copy of each array that a kernel changes."""

        def own(form: Any, *names: str) -> Any:
            return form and form._replace(**{name: getattr(form, name).copy() for name in names})

        return self._replace(
            needs=own(self.needs, "need", "totals"),
            dense=own(self.dense, "words", "places", "sizes"),
            sparse=own(self.sparse, "entries", "cells", "items", "trail", "marks", "best", "uncovered"),
        )

    def roots(self) -> list[int]:
        """The choices of the top level. With multiplicities, no option at all may be a solution."""
        if self.needs is None:
            return [0]
        lack, spare, _ = self.needs.totals[0]
        return [0] if lack else [~0, 0] if spare else [~0]


def cover_job(matrix: Matrix, want: Want, options: Options, finish: Finish | None, setup: Setup) -> Job:
    forms = Forms.of(matrix, setup)
    notes = Notes(setup=setup.check())
    tiny = NOTHING if matrix.times is None else Matrix.of(Table([0], 1, {0: (0, 1)}))
    CoverWalk(tiny, Forms.of(tiny, Setup()), want, None, None, Task()).advance(1)  # this loads the kernel
    walk = partial(CoverWalk, matrix, forms, want, options.max_depth, finish)
    tasks = [Task(stop=(len(forms.roots()),))]
    return Job(walk, "native", tasks, notes=notes, nodes_per_second=5e6 if forms.is_dense else 1e6)


class CoverWalk(Walk):
    def __init__(
        self,
        matrix: Matrix,
        forms: Forms,
        want: Want,
        max_depth: int | None,
        finish: Finish | None,
        task: Task,
    ) -> None:
        super().__init__(task)
        self.want, self.finish, self.forms = want, finish, forms.copy()
        self.deepest = -1 if max_depth is None else min(max_depth, NO_END)
        roots = forms.roots()
        self.choices = np.zeros(matrix.option_count + 2, np.int32)
        self.choices[: len(roots)] = roots
        self.written = np.zeros(
            (2 * matrix.deepest + (4 if want == "first" else 1 << 16)) * bool(finish), np.int32
        )

        # The task's path goes into the indices, and the kernel follows it down by itself.
        self.levels = np.zeros((max(matrix.deepest + 2, len(task.first)), 4), np.int64)
        self.levels[:, END], self.levels[0, COUNT], self.depth = NO_END, len(roots), 0
        self.levels[: len(task.first), INDEX] = task.first
        self.levels[: len(task.stop), END] = [*(index + 1 for index in task.stop[:-1]), task.stop[-1]]
        while self.nodes < len(task.first) - 1 and not self.done:
            self.advance(len(task.first) - 1 - self.nodes)
        self.nodes = 0

    def advance(self, budget: int) -> None:
        self.depth, nodes, found, length, is_cut = self.search(budget)
        self.nodes, self.cut, self.done = self.nodes + nodes, self.cut or is_cut, self.depth < 0
        if self.finish:
            written, at, found = self.written[:length].tolist(), 0, 0
            while at < length:
                solution, at = self.finish(written[at + 1 : at + 1 + written[at]]), at + 1 + written[at]
                found += solution is not None
                if solution is not None and self.want != "count":
                    self.solutions.append(solution)
        self.found += found

    def search(self, budget: int) -> tuple[int, int, int, int, bool]:
        needs, *forms = self.forms
        if needs:
            # Here an option can be among the choices of many levels.
            wanted = self.levels[self.depth, [FIRST, COUNT]].sum() + 2 * len(needs.starts)
            if wanted > len(self.choices):
                self.choices = np.resize(self.choices, 2 * wanted)
        kernel: Any = partial(search_with_times, needs) if needs else search
        outcome: tuple[int, int, int, int, bool] = kernel(
            *forms, self.levels, self.choices, self.depth, self.deepest, budget, self.written
        )
        return outcome

    def position(self) -> Position:
        levels = self.levels[: self.depth + 1]
        return Position(
            (*(levels[:-1, INDEX] - 1).tolist(), int(levels[-1, INDEX])), levels[:, COUNT].tolist()
        )

    def memory(self) -> int:
        return sum(array.nbytes for array in self.forms.sparse) + self.choices.nbytes
