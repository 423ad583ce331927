"""The board's lines and symmetries."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple, TypeAlias

Square: TypeAlias = tuple[int, int]
Columns: TypeAlias = tuple[int, ...]
"""A solution or a partial one: the column of the queen in each row, from the top."""

MAX_N = 5_000_000


def lines_through(square: Square) -> list[tuple[str, int]]:
    """The four lines along which a queen attacks. Falling diagonals get even numbers, and rising ones odd."""
    row, col = square
    return [("row", row), ("column", col), ("diagonal", 2 * (row - col)), ("diagonal", 2 * (row + col) + 1)]


def attacked_in(row: int, queens: Iterable[Square]) -> int:
    """A mask of the columns in `row` that these queens attack. It may have bits past the board's edge."""
    attacked = 0
    for other, col in queens:
        bit, distance = 1 << col, abs(row - other)
        attacked |= bit | bit << distance | bit >> distance
    return attacked


class Symmetry(NamedTuple):
    """One of the eight symmetries of a square, as three reflections that are each applied or not."""

    transpose: bool
    flip_rows: bool
    flip_cols: bool

    def apply(self, square: Square, n: int) -> Square:
        row, col = square[::-1] if self.transpose else square
        return n - 1 - row if self.flip_rows else row, n - 1 - col if self.flip_cols else col


SYMMETRIES = [Symmetry(*steps) for steps in product((False, True), repeat=3)]
MIRROR = Symmetry(False, False, True)
HALF_TURN = Symmetry(False, True, True)
QUARTER_TURN = Symmetry(True, False, True)


def image(solution: Columns, symmetry: Symmetry) -> Columns:
    """The solution after a rotation or a reflection."""
    last = len(solution) - 1
    columns = sorted(range(last + 1), key=solution.__getitem__) if symmetry.transpose else list(solution)
    if symmetry.flip_rows:
        columns.reverse()
    return tuple([last - col for col in columns] if symmetry.flip_cols else columns)
