"""Finds a good solution for a board of any size, which need not be the shortest."""

from collections.abc import Iterator

from ...errors import Limit
from ...runtime.options import Options
from .board import Shape, Tiles
from .line_by_line import LineSolver
from .routes import RouteSearch

BEAM_CELLS = 25
"""Lines are solved one by one until this many cells are left. Beam search solves those in far fewer moves."""


class QuickSearch(RouteSearch):
    def __init__(self, shape: Shape, start: Tiles, goal: Tiles, options: Options, native: bool) -> None:
        super().__init__()
        self.shape, self.start, self.goal, self.max_depth = shape, start, goal, options.max_depth
        if native:
            from . import beam

            if options.memory_limit > beam.MEMORY:
                self.engine = "native"
                list(beam.beam_route(Shape(2, 2), (1, 2, 0, 3), (1, 2, 3, 0)))  # loads the kernel

    def run(self) -> Iterator[None]:
        blank, home = self.start.index(0), self.goal.index(0)
        if self.shape.is_line:
            self.route = [*range(blank + 1, home + 1), *range(blank - 1, home - 1, -1)]
        else:
            yield from self.by_lines_and_beam()
        if self.max_depth is not None and len(self.route or []) > self.max_depth:
            raise Limit("max_depth", f"the quick method found no solution of at most {self.max_depth} moves")

    def by_lines_and_beam(self) -> Iterator[None]:
        shape = self.shape
        # `LineSolver` ends with the blank in the last cell, so aim for the goal with its blank moved there.
        cornered = LineSolver(shape, self.goal, self.goal)
        cornered.route_blank([shape.cells - 1], avoided=-1)
        solver = LineSolver(shape, self.start, tuple(cornered.board))
        for _ in solver.solve_lines(BEAM_CELLS):
            self.nodes = len(solver.trail)
            yield
        rows, head = solver.unsolved, solver.trail[1:]
        cells = [cell for row in rows for cell in row]
        is_whole = len(cells) == shape.cells
        rest, aim = (
            [board[cell] for cell in cells]
            for board in (solver.board, self.goal if is_whole else solver.goal)
        )
        tail = cornered.trail[-2::-1]

        for _ in solver.solve_lines(0):
            pass
        for cell in tail:
            solver.move(cell)
        self.route = solver.trail[1:]
        if self.engine == "native":
            from .beam import beam_route

            small = {tile: number for number, tile in enumerate(sorted(rest))}
            layers = beam_route(
                Shape(len(rows), len(rows[0])), *(tuple(map(small.__getitem__, b)) for b in (rest, aim))
            )
            while True:
                try:
                    self.nodes += next(layers)
                    yield
                except StopIteration as end:
                    if end.value is not None:
                        self.route = min(
                            self.route,
                            head + [cells[at] for at in end.value] + tail * (not is_whole),
                            key=len,
                        )
                    return
