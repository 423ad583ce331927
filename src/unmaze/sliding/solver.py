"""Which method solves a board."""

from __future__ import annotations

import sys
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import InputError, Stopped, quoted
from ..results import NO_SEARCH
from ..runtime.loop import Run
from ..runtime.options import Options
from ..search.engines import breadth_first
from .deepening import Deepening
from .quick import Quick
from .routes import RouteSearch, Slides, describe

if TYPE_CHECKING:
    from .model import Sliding

METHODS = ("auto", "bfs", "ida", "quick")
SMALL_CELLS, OPTIMAL_CELLS = 8, 16
NEARLY_SOLVED, GLANCE_NODES = 40, 5000
"""A large board within this Manhattan distance gets a brief try for the optimum."""


def solve(puzzle: Sliding, method: str, options: Options, must_be_optimal: bool = False) -> Slides:
    if method not in METHODS:
        raise InputError(f"method must be 'auto', 'bfs', 'ida' or 'quick', not {quoted(method)}")
    shape, start, goal = puzzle._shape, puzzle.start, puzzle._target
    if method != "bfs" and (reason := puzzle._why_unreachable()):
        return Slides(reason=reason, problem=puzzle, **NO_SEARCH)
    if method == "bfs" or (method == "auto" and shape.cells <= SMALL_CELLS):
        return by_breadth(puzzle, options)
    least = shape.manhattan(start, goal)
    if method == "auto" and shape.cells > OPTIMAL_CELLS and not must_be_optimal and not shape.is_line:
        with suppress(Stopped):
            if least <= NEARLY_SOLVED and options.engine == "auto":
                glance = min(options.max_nodes or GLANCE_NODES, GLANCE_NODES)
                return solve(puzzle, "ida", replace(options, engine="python", max_nodes=glance))
        method = "quick"
    is_quick = method == "quick" or shape.is_line

    def make(native: bool, before: object) -> RouteSearch:
        if is_quick:
            return Quick(shape, start, goal, options, native)
        if not native or shape.cells > OPTIMAL_CELLS:
            return Deepening(shape, start, goal, options, native)
        from .ida import TableSearch

        return TableSearch(shape, start, goal, options)

    is_loaded = f"{__package__}.ida" in sys.modules and shape.cells <= OPTIMAL_CELLS
    run = Run(options, make, large=not shape.is_line and (is_quick or is_loaded))
    route = run.finish().route
    assert route is not None
    least = least if is_quick else len(route)
    fields = describe(shape, start, route)
    return Slides(**fields, optimal=len(route) == least, lower_bound=least, problem=puzzle, **run.facts())


def by_breadth(puzzle: Sliding, options: Options) -> Slides:
    run = breadth_first(puzzle, "shortest", options)
    search = run.finish()
    if not search.goals:
        return Slides(reason=puzzle._why_unreachable(), layers=search.layers, problem=puzzle, **run.facts())
    fields = describe(puzzle._shape, puzzle.start, [board.index(0) for board in search.path()[1:]])
    fields |= {"optimal": True, "lower_bound": search.depth, "layers": search.layers}
    return Slides(**fields, problem=puzzle, **run.facts())
