"""A board: its shape, its moves, and which other boards it can reach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import factorial
from typing import Any, TypeAlias

from ...errors import InputError, plural, quoted

Tiles: TypeAlias = tuple[int, ...]
"""The number in each cell, row by row. 0 is the blank."""

MAX_CELLS = 10_000

DIRECTIONS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
"""The direction in which each letter moves a *tile*, in rows and columns. The blank goes the opposite way."""
WAYS = {"U": "up", "D": "down", "L": "left", "R": "right"}


@dataclass(frozen=True)
class Shape:
    rows: int
    cols: int

    def __post_init__(self) -> None:
        if self.rows < 1 or self.cols < 1:
            raise InputError(f"a board needs at least one row and one column, and {self} has not")
        if self.cells > MAX_CELLS:
            raise InputError(f"a board may have at most {MAX_CELLS:,} cells, and {self} has more")

    def __str__(self) -> str:
        return f"{self.rows}x{self.cols}"

    @property
    def cells(self) -> int:
        return self.rows * self.cols

    @property
    def is_line(self) -> bool:
        return 1 in (self.rows, self.cols)

    @cached_property
    def sources(self) -> list[dict[str, int]]:
        """For each cell of the blank: a dict from each legal move's letter to the cell whose tile moves."""
        return [
            {
                letter: (row - down) * self.cols + col - right
                for letter, (down, right) in DIRECTIONS.items()
                if 0 <= row - down < self.rows and 0 <= col - right < self.cols
            }
            for row in range(self.rows)
            for col in range(self.cols)
        ]

    @cached_property
    def beside(self) -> list[list[int]]:
        """For each cell, its neighbour in each *way* (up, down, left, right), or -1. `way ^ 1` goes back."""
        return [[sources.get(letter, -1) for letter in "DURL"] for sources in self.sources]

    def neighbours(self, tiles: Tiles) -> Iterator[Tiles]:
        blank = tiles.index(0)
        for source in self.sources[blank].values():
            after = list(tiles)
            after[blank], after[source] = after[source], 0
            yield tuple(after)

    def spiral(self) -> list[int]:
        """The cells, clockwise from the top left and inwards."""
        rows, cells = in_rows(range(self.cells), self.cols), list[int]()
        while rows:
            cells += rows[0]
            rows = [*map(list, zip(*rows[1:]))][::-1]
        return cells

    def distance(self, cell: int, other: int) -> int:
        return abs(cell // self.cols - other // self.cols) + abs(cell % self.cols - other % self.cols)

    def manhattan(self, start: Tiles, goal: Tiles) -> int:
        """The Manhattan distance, a lower bound: the moves needed if tiles could pass through each other."""
        return sum(map(self.distance, places(start)[1:], places(goal)[1:]))

    @property
    def bitmap_bytes(self) -> int:
        """The memory that `BitmapExploration` needs: one bit for each permutation of the cells."""
        return factorial(self.cells) // 8

    def text(self, tiles: Tiles) -> str:
        """The board on one line, in a form that reads back as the same board."""
        rows = [" ".join(map(str, row)) for row in in_rows(tiles, self.cols)]
        return "/".join(rows) + "/" * (self.rows == 1)

    def why_unreachable(self, start: Tiles, goal: Tiles) -> str | None:
        """Why no moves lead from one board to the other, or None if some do (Johnson and Story, 1879)."""
        if self.is_line:
            same_order = [*filter(None, start)] == [*filter(None, goal)]
            return None if same_order else "order: on a single line, tiles cannot pass each other"
        home = places(goal)
        if is_odd([home[tile] for tile in start]) != self.distance(start.index(0), home[0]) % 2:
            return "parity: only half of all boards can reach the goal; swap any two tiles and this one will"
        return None


def in_rows(flat: Sequence[Any], width: int) -> list[list[Any]]:
    return [[*flat[at : at + width]] for at in range(0, len(flat), width)]


def places(tiles: Sequence[int]) -> list[int]:
    """The cell of each tile: the inverse of the permutation `tiles`."""
    return sorted(range(len(tiles)), key=tiles.__getitem__)


def is_odd(permutation: Sequence[int]) -> bool:
    """Whether a permutation takes an odd number of swaps to sort."""
    items, odd = list(permutation), False
    for at in range(len(items)):
        while (item := items[at]) != at:
            items[at], items[item] = items[item], item
            odd = not odd
    return odd


def checked(rows: Sequence[Sequence[int]]) -> tuple[Shape, Tiles]:
    """Check that the rows make a rectangle with each tile once, and return its shape and tiles."""
    if not rows:
        raise InputError("the board is empty")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            model = [*map(len, rows)].index(width) + 1
            raise InputError(
                f"ragged rows: row {number} has {plural(len(row), 'cell')}, but row {model} has {width}"
            )
    shape = Shape(len(rows), width)
    tiles = tuple(tile for row in rows for tile in row)
    seen: dict[int, str] = {}
    for cell, tile in enumerate(tiles):
        place = f"row {cell // width + 1}, column {cell % width + 1}"
        if tile in seen or not 0 <= tile < shape.cells:
            missing = tile_name(min(set(range(shape.cells)) - set(tiles)))
            fault = (
                f"is repeated, at {seen[tile]} and at {place}"
                if tile in seen
                else f"at {place} does not belong on a {shape} board"
            )
            raise InputError(f"{tile_name(tile)} {fault}, and {missing} is missing")
        seen[tile] = place
    return shape, tiles


def tile_name(tile: int) -> str:
    return f"tile {quoted(tile)}" if tile else "the blank (0)"
