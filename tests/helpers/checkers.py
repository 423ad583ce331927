"""Independent checks and published counts. Nothing here uses unmaze."""

import os
import subprocess
import sys
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

# OEIS A000170 and A002562, from n = 1.
ALL_QUEENS = [1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512, 95815104]
UNIQUE_QUEENS = [1, 0, 0, 1, 2, 1, 6, 12, 46, 92, 341, 1787, 9233, 45752, 285053, 1846955, 11977939]

# Boards at each distance from a goal with the blank in a corner: the OEIS and lightln2/SlidingTilesSolver.
LAYERS = {
    (2, 2): "1 2 2 2 2 2 1",
    (2, 3): "1 2 3 5 6 7 10 12 12 16 23 25 28 39 44 40 29 21 18 12 6 1",
    (2, 4): "1 2 3 6 10 14 19 28 42 61 85 119 161 215 293 396 506 632 788 985 1194 1414 1664 1884 1999 1958 "
    "1770 1463 1076 667 361 190 88 39 19 7 1",
    (3, 3): "1 2 4 8 16 20 39 62 116 152 286 396 748 1024 1893 2512 4485 5638 9529 10878 16993 17110 23952 "
    "20224 24047 15578 14560 6274 3910 760 221 2",
    (2, 5): "1 2 3 6 11 19 30 44 68 112 176 271 411 602 851 1232 1783 2530 3567 4996 6838 9279 12463 16597 "
    "21848 28227 35682 44464 54597 65966 78433 91725 104896 116966 126335 131998 133107 128720 119332 106335 "
    "91545 75742 60119 45840 33422 23223 15140 9094 5073 2605 1224 528 225 75 20 2",
}
LAYERS = {shape: [int(size) for size in sizes.split()] for shape, sizes in LAYERS.items()}


def is_queens_solution(columns, n, placed=(), blocked=()):
    queens = set(enumerate(columns))
    return (
        sorted(columns) == list(range(n))
        and len({row + col for row, col in queens}) == len({row - col for row, col in queens}) == n
        and queens >= set(placed)
        and not queens & set(blocked)
    )


@cache
def queens_on_an_empty_board(n):
    return [columns for columns in permutations(range(n)) if is_queens_solution(columns, n)]


def queens_by_brute_force(n, placed=(), blocked=(), unique=False):
    found = [p for p in queens_on_an_empty_board(n) if is_queens_solution(p, n, placed, blocked)]
    if not unique:
        return found

    def images(squares):
        for _ in range(4):
            squares = {(col, n - 1 - row) for row, col in squares}
            yield squares
            yield {(col, row) for row, col in squares}

    keeps = [p == set(placed) and b == set(blocked) for p, b in zip(images(placed), images(blocked))]
    return [
        p
        for p in found
        if all(
            sorted(enumerate(p)) <= sorted(image) for image, keep in zip(images(enumerate(p)), keeps) if keep
        )
    ]


def at_peace(squares):
    return all(
        r != s and c != d and abs(r - s) != abs(c - d) for (r, c), (s, d) in combinations(set(squares), 2)
    )


def after_moves(tiles, cols, moves):
    """The board after each tile has slid the way that its letter says."""
    grid = {divmod(cell, cols): tile for cell, tile in enumerate(tiles)}
    row, col = divmod(list(tiles).index(0), cols)
    for letter in moves:
        source = {"U": (row + 1, col), "D": (row - 1, col), "L": (row, col + 1), "R": (row, col - 1)}[letter]
        grid[row, col], grid[source] = grid[source], 0
        row, col = source
    return tuple(grid.values())


def rows_of(tiles, cols):
    return [list(tiles[at : at + cols]) for at in range(0, len(tiles), cols)]


def python(*arguments, typed=None, **environment):
    """Run a new interpreter, with the tests' modules in reach."""
    folders = [folder for folder in sys.path if Path(__file__).parents[1] in Path(folder).parents]
    folders += filter(None, [os.environ.get("PYTHONPATH")])
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(folders), **environment}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, input=typed, capture_output=True, text=True, env=environment, timeout=300)
