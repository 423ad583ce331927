"""A canonical orientation, so that puzzles that differ only by symmetry or by tile numbers share tables."""

from collections.abc import Iterable
from itertools import product

from .board import Shape, Tiles, in_rows, places


class Orientation:
    """A board, rotated or mirrored to be no wider than tall, with the goal's blank in the lowest cell.

    A tile's *label* is its cell in the goal, so the solved board reads 0, 1, 2, … The blank's is `home`.
    """

    def __init__(self, shape: Shape, goal: Tiles) -> None:
        self.shape, self.goal = Shape(max(shape.rows, shape.cols), min(shape.rows, shape.cols)), goal
        grid = in_rows(range(shape.cells), shape.cols)
        orientations = [
            [cell for row in rows[::down] for cell in row[::across]]
            for rows, down, across in product([grid, [*map(list, zip(*grid))]], (1, -1), (1, -1))
            if len(rows) == self.shape.rows
        ]
        self.cells = min(orientations, key=lambda cells: cells.index(goal.index(0)))
        """For each cell in this orientation, the same cell on the user's board."""
        self.names = [goal[cell] for cell in self.cells]
        """For each label, the number on the user's tile."""
        self.home = self.names.index(0)

    def labels(self, tiles: Tiles) -> list[int]:
        label = places(self.names)
        return [label[tiles[cell]] for cell in self.cells]

    def tiles(self, labels: list[int]) -> Tiles:
        return tuple(self.names[labels[cell]] for cell in places(self.cells))

    def route(self, cells: Iterable[int]) -> list[int]:
        return [self.cells[cell] for cell in cells]
