"""Chooses the method that solves a board, runs it, and makes the result."""

from __future__ import annotations

import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...errors import InputError, quoted
from ...results import NO_SEARCH, Stopped
from ...runtime.loop import Run
from ...runtime.options import Options
from ...search.breadth_first import breadth_first
from .ida_rounds import SCHEME
from .ida_star import TABLE_CELLS, IDAStar
from .quick import QuickSearch
from .routes import BestKnown, Slides, describe

if TYPE_CHECKING:
    from .model import Sliding

METHODS = ("auto", "bfs", "ida", "quick")
SMALL_CELLS, OPTIMAL_CELLS = 8, 16
NEARLY_SOLVED, BRIEF_NODES = 40, 5000
"""A large board within this Manhattan distance first gets an optimal search of this many nodes."""
BEST_CELLS = 100
"""Up to this many cells, a stopped search runs the quick method, to have some solution to report."""


def solve(puzzle: Sliding, method: str, options: Options, must_be_optimal: bool = False) -> Slides:
    if method not in METHODS:
        raise InputError(f"method must be 'auto', 'bfs', 'ida' or 'quick', not {quoted(method)}")
    shape, start, goal = puzzle._shape, puzzle.start, puzzle._target
    if method != "bfs" and (reason := puzzle._why_unreachable()):
        return Slides(reason=reason, problem=puzzle, **NO_SEARCH)
    if method == "bfs" or (method == "auto" and shape.cells <= SMALL_CELLS):
        return by_breadth(puzzle, options)
    if options.disk and not must_be_optimal:
        raise InputError("disk is for the method 'bfs': the others need little memory")
    least = shape.manhattan(start, goal)
    is_quick = method == "quick" or (method == "auto" and shape.cells > OPTIMAL_CELLS and not must_be_optimal)
    if is_quick and (options.checkpoint or options.client):
        raise InputError(
            "the quick method, which is the default above 16 cells, cannot use a checkpoint or a client: "
            "ask for the method 'ida'"
        )
    if not is_quick and not shape.is_line:
        return by_ida_star(puzzle, options)
    if method == "auto" and least <= NEARLY_SOLVED and options.engine == "auto" and not shape.is_line:
        brief = replace(
            options, max_nodes=min(options.max_nodes or BRIEF_NODES, BRIEF_NODES), engine="python"
        )
        with suppress(Stopped):
            run = Run(brief, lambda native, _: IDAStar(shape, start, goal, brief, native))
            return answer(puzzle, run, run.finish().bound)
    return answer(puzzle, quickly(puzzle, options), least)


def quickly(puzzle: Sliding, options: Options) -> Run[QuickSearch]:
    shape, start, goal = puzzle._shape, puzzle.start, puzzle._target
    run = Run(
        options, lambda native, _: QuickSearch(shape, start, goal, options, native), large=not shape.is_line
    )
    run.finish()
    return run


def answer(puzzle: Sliding, run: Run[Any], least: int) -> Slides:
    fields = describe(puzzle._shape, puzzle.start, route := run.search.route)
    return Slides(**fields, optimal=len(route) == least, lower_bound=least, problem=puzzle, **run.facts())


def by_ida_star(puzzle: Sliding, options: Options) -> Slides:
    shape, saved = puzzle._shape, None

    def make(native: bool, before: object) -> IDAStar:
        return IDAStar(shape, puzzle.start, puzzle._target, options, native, saved)

    with ExitStack() as stack:
        watchers: list[Any] = []
        if options.checkpoint:
            from ...runtime.checkpoint.file import Checkpoint
            from ...runtime.checkpoint.identity import Identity

            file = Checkpoint(options, Identity(puzzle, options.max_depth))
            watchers.append(stack.enter_context(closing(file)))
            if (saved := file.load()) and saved.scheme != SCHEME:
                raise InputError(f"the checkpoint {file.name} was begun by the method {quoted(saved.scheme)}")
        is_loaded = f"{__package__}.table_policy" in sys.modules and shape.cells <= TABLE_CELLS
        run = Run(options, make, large=is_loaded or options.client is not None)
        run.watchers[:0] = watchers
        try:
            run.finish()
        except Stopped as stop:
            raise with_best(stop, puzzle, run) from None
    return answer(puzzle, run, run.search.bound)


def with_best(stop: Stopped, puzzle: Sliding, run: Run[IDAStar]) -> Stopped:
    """Add the best known solution to a `Stopped`: one that the search has met, or else the quick one."""
    search = run.search
    detail, best = f"{stop.args[2]}; at least {search.bound:,} moves are needed", None
    if puzzle._shape.cells <= BEST_CELLS:
        alone = Options(engine="auto" if search.engine == "native" else "python", memory=run.options.memory)
        route = search.best_route() or quickly(puzzle, alone).search.route or []
        found = describe(puzzle._shape, puzzle.start, route)
        found |= {"optimal": len(route) == search.bound, "lower_bound": search.bound, **run.facts()}
        best = BestKnown(
            **found, value=len(route), solution=puzzle._target, _labels=[*found["moves"]], problem=puzzle
        )
        detail += f", and {len(route):,} are enough"
    return Stopped(stop.reason, replace(stop.partial, best=best), detail)


def by_breadth(puzzle: Sliding, options: Options) -> Slides:
    run = breadth_first(puzzle, "shortest", options)
    search = run.finish()
    if not search.paths:
        return Slides(reason=puzzle._why_unreachable(), layers=search.layers, problem=puzzle, **run.facts())
    fields = describe(puzzle._shape, puzzle.start, [board.index(0) for board in search.path()[1:]])
    fields |= {"optimal": True, "lower_bound": search.depth, "layers": search.layers}
    return Slides(**fields, problem=puzzle, **run.facts())
