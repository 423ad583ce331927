"""Runs the exact cover kernels as walks, which the runtime can split, save and share among threads."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from ...problem import State
from ...runtime.memory import out_of_memory
from ...runtime.options import Options
from ...runtime.search import Notes
from ...runtime.setup import Setup
from ...runtime.tree import Job, Position, Task, Walk, Want
from .kernels import COUNT, END, FIRST, INDEX, search
from .matrix import Dense, Matrix, Multiplicities, Sparse
from .multiplicity_kernels import search_with_times
from .table import Table

NO_END = 1 << 62
MUTABLE = {"need", "totals", "words", "places", "sizes"}
MUTABLE |= {"entries", "cells", "items", "trail", "marks", "best", "uncovered"}
"""The names of the arrays that a kernel changes, and that each walk must therefore copy."""
BYTES_PER_LEVEL = 100
"""The memory for one row of `levels`, and for one step of a task's path."""
WALKS_PER_WORKER = 4
"""About this many walks are open at a time for each worker."""

Finish = Callable[[list[int]], State | None]
"""A function that turns the chosen options into a solution, or into None if they must not be counted."""


class Forms(NamedTuple):
    """A matrix in the forms that the kernels take. One of `dense` and `sparse` is None."""

    needs: Multiplicities | None
    dense: Dense | None
    sparse: Sparse | None

    @classmethod
    def of(cls, matrix: Matrix, is_dense: bool, setup: Setup) -> Self:
        needs = None if matrix.times is None else matrix.needs()
        return cls(needs, matrix.dense(setup), None) if is_dense else cls(needs, None, matrix.sparse(setup))

    def copy(self) -> Self:
        """Copy the arrays that a kernel changes, and share the others."""

        def own(form: Any) -> Any:
            return form and form._replace(**{name: array.copy() for name, array in mutable_arrays(form)})

        return self._replace(needs=own(self.needs), dense=own(self.dense), sparse=own(self.sparse))

    def roots(self) -> list[int]:
        """The choices at the top level. With multiplicities, the empty set of options may be a solution."""
        if self.needs is None:
            return [0]
        lack, spare, _ = self.needs.totals[0]
        return [0] if lack else [~0, 0] if spare else [~0]


def mutable_arrays(form: Any) -> list[tuple[str, Any]]:
    return [(name, array) for name, array in form._asdict().items() if name in MUTABLE] if form else []


class MemoryAccount:
    """Counts one search's memory. Walks grow between the loop's checks of the limit, so they ask first."""

    def __init__(self, limit: int, shared: int = 0) -> None:
        self.limit, self.shared, self.lock = limit, shared, threading.Lock()
        self.sizes = WeakKeyDictionary[Walk, int]()

    def grow(self, walk: Walk, more: int) -> None:
        with self.lock:
            if (needed := self.shared + sum(self.sizes.values()) + more) > self.limit:
                raise out_of_memory(needed, self.limit)
            self.sizes[walk] = self.sizes.get(walk, 0) + more


def cover_job(matrix: Matrix, want: Want, options: Options, finish: Finish | None, setup: Setup) -> Job:
    limit = options.memory_limit
    is_dense = matrix.is_best_dense and 2 * matrix.bytes_to_build(is_dense=True) <= limit
    if (needed := matrix.bytes_to_build(is_dense)) > limit:
        raise out_of_memory(needed, limit)
    forms = Forms.of(matrix, is_dense, setup)
    shared = 3 * matrix.items.nbytes + sum(array.nbytes for form in forms for array in form or ())
    notes = Notes(setup=setup.check())
    tiny = Matrix.of(Table([], 0, {}) if matrix.times is None else Table([0], 1, {0: (0, 1)}))
    tiny_forms = Forms.of(tiny, is_dense, Setup())
    CoverWalk(tiny, tiny_forms, MemoryAccount(NO_END), want, None, None, Task()).advance(1)  # load the kernel
    walk = partial(CoverWalk, matrix, forms, MemoryAccount(limit, shared), want, options.max_depth, finish)
    tasks = [Task(stop=(len(forms.roots()),))]
    each_walk = bytes_of_walk(matrix, forms, solution_room(matrix, want, finish))
    speed = 5e6 if is_dense else 1e6
    return Job(
        walk,
        "native",
        tasks,
        notes=notes,
        nodes_per_second=speed,
        is_serial=shared + WALKS_PER_WORKER * options.workers * each_walk > limit,
        most_buffered=1 + limit // (4 * BYTES_PER_LEVEL * (1 + matrix.deepest)),
    )


def solution_room(matrix: Matrix, want: Want, finish: Finish | None) -> int:
    """The length of the array to which a kernel writes its solutions."""
    return (2 * matrix.deepest + (4 if want == "first" else 1 << 16)) * bool(finish)


def bytes_of_walk(matrix: Matrix, forms: Forms, written: int) -> int:
    copied: int = sum(array.nbytes for form in forms for _, array in mutable_arrays(form))
    return copied + 4 * (matrix.option_count + written) + BYTES_PER_LEVEL * matrix.deepest


class CoverWalk(Walk):
    def __init__(
        self,
        matrix: Matrix,
        forms: Forms,
        account: MemoryAccount,
        want: Want,
        max_depth: int | None,
        finish: Finish | None,
        task: Task,
    ) -> None:
        super().__init__(task)
        account.grow(self, bytes_of_walk(matrix, forms, written := solution_room(matrix, want, finish)))
        self.account, self.want, self.finish, self.forms = account, want, finish, forms.copy()
        self.deepest = -1 if max_depth is None else min(max_depth, NO_END)
        roots = forms.roots()
        self.choices = np.zeros(matrix.option_count + 2, np.int32)
        self.choices[: len(roots)] = roots
        self.written = np.zeros(written, np.int32)

        # Put the task's path into the indices. The kernel then follows that path down by itself.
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
            # With multiplicities, an option can be a choice at many levels, so `choices` may have to grow.
            wanted = self.levels[self.depth, [FIRST, COUNT]].sum() + 2 * len(needs.starts)
            if wanted > len(self.choices):
                more = int(wanted + wanted // 4) - len(self.choices)
                self.account.grow(self, more * self.choices.itemsize)
                self.choices.resize(len(self.choices) + more, refcheck=False)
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
        return self.account.sizes[self]
