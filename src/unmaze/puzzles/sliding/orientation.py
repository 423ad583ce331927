"""One way to lay each puzzle down, so that boards that differ only by a turn or by names share tables."""

from collections.abc import Iterable
from itertools import product

from .board import Shape, Tiles, in_rows, places


class Orientation:
    """The board turned to be no wider than tall, with the goal's blank as early as can be.

    A tile is *labelled* by the cell that it has in that goal, so the solved board reads 0, 1, 2, …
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
        """The user's cell for each of the frame's."""
        self.names = [goal[cell] for cell in self.cells]
        """The user's number for each label."""
        self.home = self.names.index(0)

    def labels(self, tiles: Tiles) -> list[int]:
        label = places(self.names)
        return [label[tiles[cell]] for cell in self.cells]

    def tiles(self, labels: list[int]) -> Tiles:
        return tuple(self.names[labels[cell]] for cell in places(self.cells))

    def route(self, cells: Iterable[int]) -> list[int]:
        return [self.cells[cell] for cell in cells]
