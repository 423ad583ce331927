"""Solves queens as exact cover: each row and column needs a queen, and each diagonal may have one.

A row-by-row search notices a row with no free square only when it gets there. This one branches on the row or
column with the fewest free squares. On a tie it takes the one nearest the middle, whose queen attacks most.
"""

from dataclasses import replace

import numpy as np

from ...runtime.loop import Run
from ...runtime.memory import out_of_memory
from ...runtime.options import Options
from ...runtime.setup import Setup
from ...runtime.tree import Job, Want
from ..cover.matrix import Matrix
from ..cover.walks import cover_job
from .geometry import Columns
from .local_search import LocalSearch
from .model import Queens

BYTES_PER_SQUARE = 400


def by_local_search(queens: Queens) -> Columns | None:
    search = LocalSearch(queens.n, queens.placed, queens.blocked)
    return Run(Options("python", progress=False), lambda *_: search).finish().solution


def as_cover_job(queens: Queens, want: Want, options: Options) -> Job:
    n, placed = queens.n, np.array(queens.placed, np.int64).reshape(-1, 2)
    if (needed := BYTES_PER_SQUARE * (n - len(placed)) ** 2) > max(options.memory_limit, 1 << 22):
        raise out_of_memory(needed, options.memory_limit)
    middle_out = np.argsort(abs(2 * np.arange(n) - (n - 1)), kind="stable")
    free_rows, free_cols = (middle_out[~np.isin(middle_out, placed[:, axis])] for axis in (0, 1))
    row_item, col_item = np.indices((len(free_rows), len(free_cols))).reshape(2, -1)
    rows, cols = free_rows[row_item], free_cols[col_item]
    is_open = ~np.isin(rows + cols, placed.sum(axis=1)) & ~np.isin(rows - cols, placed[:, 0] - placed[:, 1])
    is_open &= ~np.isin(rows * n + cols, [row * n + col for row, col in queens.blocked])
    kept = np.flatnonzero(is_open)
    if want == "all" and queens._is_mostly_free and (guess := by_local_search(queens)):
        # An early wrong choice can cost hours, so try the squares of a known solution first.
        kept = kept[np.argsort(np.array(guess)[rows[kept]] != cols[kept], kind="stable")]
    rows, cols, lines = rows[kept], cols[kept], 2 * len(free_rows)
    items = np.stack(
        [2 * row_item[kept], 2 * col_item[kept] + 1, lines + rows + cols, lines + 3 * n + rows - cols],
        axis=1,
        dtype=np.int32,
    ).ravel()
    squares = np.repeat(np.arange(len(rows), dtype=np.int32), 4)
    matrix = Matrix(items, squares, np.zeros_like(items), len(rows), lines)

    given = dict(queens.placed)
    is_filtered = queens.unique and len(queens._symmetries) > 1

    def finish(chosen: list[int]) -> Columns | None:
        column_of = given | dict(zip(rows[chosen].tolist(), cols[chosen].tolist()))
        solution = tuple(map(column_of.__getitem__, range(n)))
        if is_filtered and want == "first":
            return queens._canonical(solution)
        return solution if queens._is_solution(solution) else None

    needed_finish = finish if want != "count" or is_filtered else None
    job = cover_job(matrix, want, replace(options, max_depth=None), needed_finish, Setup())
    return replace(job, scheme="lines")
