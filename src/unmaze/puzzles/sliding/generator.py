"""Generates distinct solvable boards uniformly at random, optionally with a given optimal length."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from math import factorial
from random import Random
from typing import Any

from ...errors import InputError, Limit
from ...graph.breadth import Breadth, Layers
from ...problem import Problem
from ...runtime.loop import Run
from ...runtime.options import Options
from ...search.engines import space_for
from .board import Shape, Tiles
from .ida_star import IDAStar
from .routes import RouteSearch
from .solver import OPTIMAL_CELLS, SMALL_CELLS

BITMAP_CELLS = 12
LISTED_DEPTH = {(2, 7): 33, (2, 8): 32, (3, 5): 24, (4, 4): 22}
"""For larger boards, the deepest layer that is small enough to list: about ten million boards."""
LONGEST = {(2, 7): 108, (2, 8): 140, (3, 5): 84, (4, 4): 80}
"""The longest optimal solutions with the blank's home in a corner (OEIS A151944)."""


def generate(
    shape: Shape, goal: Tiles, count: int, length: int | None, rng: Random, options: Options
) -> list[Tiles]:
    if length is None:
        require(
            count,
            shape.cells if shape.is_line else factorial(min(shape.cells, 20)) // 2,
            f"solvable {shape} boards",
        )
        run = Run(replace(options, engine="python"), lambda native, _: BoardSampler(shape, goal, count, rng))
        return list(run.finish().boards)
    if shape.cells > OPTIMAL_CELLS:
        raise InputError(
            f"a length can be asked for on boards of up to {OPTIMAL_CELLS} cells, and {shape} has more"
        )
    size = min(shape.rows, shape.cols), max(shape.rows, shape.cols)
    if size not in LONGEST or length <= LISTED_DEPTH[size]:
        return from_layer(shape, goal, count, length, rng, options)
    corners = 0, shape.cols - 1, shape.cells - shape.cols, shape.cells - 1
    if length > LONGEST[size] + min(shape.distance(goal.index(0), corner) for corner in corners):
        require(count, 0, f"{shape} boards of length {length}")
    sampler = partial(RejectionSampler, shape, goal, count, length, rng, options)
    return list(Run(options, lambda native, _: sampler(native), large=True).finish().boards)


def require(count: int, existing: int, what: str) -> None:
    if count > existing:
        raise InputError(f"cannot give {count:,}: the number of {what} is {existing:,}")


def random_board(shape: Shape, goal: Tiles, rng: Random) -> Tiles:
    if shape.is_line:
        tiles = [tile for tile in goal if tile]
        tiles.insert(rng.randrange(shape.cells), 0)
        return tuple(tiles)
    while shape.why_unreachable(board := tuple(rng.sample(goal, len(goal))), goal):
        pass
    return board


def from_layer(
    shape: Shape, goal: Tiles, count: int, length: int, rng: Random, options: Options
) -> list[Tiles]:
    """Search breadth-first from the goal to the depth `length`, and sample from that layer."""
    problem, is_small = Problem(goal, shape.neighbours), shape.cells <= SMALL_CELLS or shape.is_line

    def make(native: bool, before: object) -> Layers:
        search: Layers
        if native and shape.cells <= BITMAP_CELLS:
            from .exploration import BitmapExploration

            search = BitmapExploration(shape, goal, options)
        else:
            search = Breadth(space_for(problem, options, native), "explore", options.max_depth)
        search.last_layer = length
        return search

    # A seed must give the same boards every time, so the engine may not depend on the clock.
    search = Run(replace(options, engine="python") if is_small else options, make, large=True).finish()
    existing = search.layers[length] if length <= search.depth else 0
    require(count, existing, f"{shape} boards of length {length}")
    boards = search.last(sorted(rng.sample(range(existing), count)))
    rng.shuffle(boards)
    return boards


class BoardSampler(RouteSearch):
    """Draws random solvable boards until it has `count` distinct ones."""

    def __init__(self, shape: Shape, goal: Tiles, count: int, rng: Random) -> None:
        super().__init__()
        self.shape, self.goal, self.count, self.rng = shape, goal, count, rng
        self.boards: dict[Tiles, None] = {}

    def run(self) -> Iterator[None]:
        while len(self.boards) < self.count:
            self.nodes += 1
            yield from self.consider(random_board(self.shape, self.goal, self.rng))
            yield

    def consider(self, board: Tiles) -> Iterable[None]:
        self.boards[board] = None
        return ()

    def memory(self) -> int:
        return len(self.boards) * (100 + 8 * self.shape.cells)

    def figures(self) -> dict[str, Any]:
        return {"found": len(self.boards), "share": len(self.boards) / max(self.count, 1)}


class RejectionSampler(BoardSampler):
    """Solves each board that is drawn, and keeps it only if its optimal length is `length`."""

    def __init__(
        self, shape: Shape, goal: Tiles, count: int, length: int, rng: Random, options: Options, native: bool
    ) -> None:
        super().__init__(shape, goal, count, rng)
        self.length, self.options = length, replace(options, max_depth=length)
        self.engine = "native" if native else "python"

    def consider(self, board: Tiles) -> Iterator[None]:
        slack = self.length - self.shape.manhattan(board, self.goal)
        if slack < 0 or slack % 2:
            return
        search = IDAStar(self.shape, board, self.goal, self.options, self.engine == "native")
        search.notes = self.notes
        with suppress(Limit), closing(search):
            while not search.done:
                before = search.nodes
                search.advance(max(1, self.full - self.nodes))
                self.nodes += search.nodes - before
                yield
        if search.route is not None and len(search.route) == self.length:
            self.boards[board] = None
