"""Chooses the groups of tiles that the pattern tables are built for.

A *pattern* is a group of tiles, named by their cells in the goal. A *partition* is a set of patterns that has
each tile once. Tiles that are close in the goal block each other most, so a partition is made by cutting the
board in two, and cutting the halves again. Cuts in other directions capture other conflicts.
"""

from collections.abc import Iterator
from math import perm
from typing import TypeAlias

from .board import Shape

Pattern: TypeAlias = tuple[int, ...]
Direction: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
"""An order of the cells: the weights of the row and the column, and then a second pair that breaks ties."""

DOWN, ACROSS, ACROSS_UP = ((1, 0), (0, 1)), ((0, 1), (1, 0)), ((0, 1), (-1, 0))
CUTS = [(DOWN, ACROSS), (DOWN, DOWN), (DOWN, ACROSS_UP)]
"""For each partition, the direction of its first cut and of the later ones."""

MOST_TILES = 8


def patterns_for(shape: Shape, home: int, most_placings: int, most_in_all: int) -> list[Pattern]:
    """The patterns of as many partitions as fit the limits, and always of at least one."""
    cells = [cell for cell in range(shape.cells) if cell != home]
    size = max(size for size in range(1, MOST_TILES + 1) if perm(shape.cells, size) <= most_placings)
    parts, found = max(2, -(-len(cells) // size)), list[Pattern]()
    for first, later in CUTS:
        more = [*dict.fromkeys([*found, *cut(shape, cells, parts, first, later)])]
        if found and sum(perm(shape.cells, len(pattern)) for pattern in more) > most_in_all:
            break
        found = more
    return found


def cut(shape: Shape, cells: list[int], parts: int, first: Direction, later: Direction) -> list[Pattern]:
    if parts == 1:
        return [tuple(sorted(cells))]
    cols, half = shape.cols, parts // 2
    cells = sorted(cells, key=lambda cell: [a * (cell // cols) + b * (cell % cols) for a, b in first])
    at = len(cells) * half // parts
    return cut(shape, cells[:at], half, later, later) + cut(shape, cells[at:], parts - half, later, later)


def partitions(patterns: list[Pattern], tiles: set[int]) -> Iterator[list[Pattern]]:
    """Yield every partition that these patterns can form. There may be more than were used to make them."""
    if not tiles:
        yield []
    for pattern in patterns if tiles else []:
        if pattern[0] == min(tiles) and tiles.issuperset(pattern):
            yield from ([pattern, *rest] for rest in partitions(patterns, tiles.difference(pattern)))
