"""Plain IDA* with the Manhattan distance, as a backtracking problem: for easy boards, and for large ones.

A move either brings a tile nearer home or is a *detour*, which costs two moves in all. The tree has every
route with no detour, then those with one, and so on, so its first solution is a shortest one.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

from ..errors import Limit
from ..problem import Problem
from ..runtime.options import Options
from ..runtime.sweep import Sweep
from ..search.engines import job_for
from .board import Shape, Tiles, places
from .routes import RouteSearch

Node: TypeAlias = tuple[Tiles, int, int, int, int]
"""The board, the blank's cell and its last one, the Manhattan distance, and the detours still allowed."""


def deepening(shape: Shape, start: Tiles, goal: Tiles, most_detours: int) -> Problem:
    cols, home = shape.cols, places(goal)
    sources = [[*cells.values()] for cells in shape.sources]

    def away(cell: int, tile: int) -> int:
        return abs(cell // cols - home[tile] // cols) + abs(cell % cols - home[tile] % cols)

    def moves(node: Node) -> Iterator[Node]:
        board, blank, last, distance, detours = node
        for cell in sources[blank]:
            is_detour = away(blank, board[cell]) > away(cell, board[cell])
            if cell != last and detours >= is_detour:
                after = list(board)
                after[blank], after[cell] = board[cell], 0
                yield tuple(after), cell, blank, distance + 2 * is_detour - 1, detours - is_detour
        if last < 0 and detours < most_detours:
            yield board, blank, last, distance, detours + 1

    return Problem(
        (start, start.index(0), -1, shape.manhattan(start, goal), 0), moves, lambda node: node[3] == 0
    )


class Deepening(RouteSearch):
    def __init__(self, shape: Shape, start: Tiles, goal: Tiles, options: Options, native: bool) -> None:
        super().__init__()
        self.max_depth = options.max_depth
        self.slack = 1 << 40 if self.max_depth is None else self.max_depth - shape.manhattan(start, goal)
        problem = deepening(shape, start, goal, self.slack // 2)
        self.sweep = Sweep(job_for(problem, "first", replace(options, max_depth=None), native), "first", 1)
        self.engine, self.notes, self.nodes = self.sweep.engine, self.sweep.notes, 0

    def run(self) -> Iterator[None]:
        while not self.sweep.path:
            if self.sweep.done or self.slack < 0:
                raise Limit("max_depth", f"every solution has more than {self.max_depth} moves")
            self.sweep.advance(self.full - self.nodes)
            self.nodes = self.sweep.nodes
            if not self.sweep.path:
                yield
        self.route = [blank for _, blank, last, _, _ in self.sweep.path if last >= 0]
