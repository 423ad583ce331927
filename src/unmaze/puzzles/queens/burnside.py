"""Finds the solutions that a rotation maps to themselves, which are needed to count unique solutions.

By Burnside's lemma, the number of unique solutions is the mean, over the symmetries of the problem, of the
number of solutions that each one fixes. The identity fixes all. A reflection fixes none, since a queen would
attack its image. So only the rotations need a search, and it is small: each queen brings one or three more.
"""

from collections.abc import Iterator
from typing import TypeAlias

from ...problem import Problem
from .geometry import Symmetry

Taken: TypeAlias = tuple[int, int, int, int]
"""A bit for each row, column, falling diagonal and rising diagonal that has a queen."""


def fixed_by(turn: Symmetry, allowed: list[int]) -> Problem:
    """The problem whose solutions are those that the rotation `turn` maps to themselves."""
    n = len(allowed)
    every_row = (1 << n) - 1
    orbits = [
        [lines for col in range(n) if allowed[row] >> col & 1 and (lines := orbit(row, col, turn, n))]
        for row in range(n)
    ]

    def moves(taken: Taken) -> Iterator[Taken]:
        rows, cols, falling, rising = taken
        for r, c, f, s in orbits[(~rows & (rows + 1)).bit_length() - 1]:
            if not (r & rows or c & cols or f & falling or s & rising):
                yield rows | r, cols | c, falling | f, rising | s

    return Problem((0, 0, 0, 0), moves, lambda taken: taken[0] == every_row)


def orbit(row: int, col: int, turn: Symmetry, n: int) -> Taken | None:
    """The lines that a queen and its images take, or None if they attack each other."""
    queens = [(row, col)]
    while (square := turn.apply(queens[-1], n)) != queens[0]:
        queens.append(square)
    directions = [set(lines) for lines in zip(*[(r, c, r - c + n - 1, r + c) for r, c in queens])]
    if any(len(lines) < len(queens) for lines in directions):
        return None
    rows, cols, falling, rising = (sum(1 << line for line in lines) for lines in directions)
    return rows, cols, falling, rising
