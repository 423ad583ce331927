"""Uniform draws. A draw is the solution of a random rank, in an order that depends only on the problem.

For a user's problem that is the order of backtracking in Python. Merging equal states and walking the tree
then give the same draws, so the clock may choose between the two.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

from ..errors import InputError, NotCompiled, quoted
from ..graph.ranking import RankedPaths
from ..model.routes import unlike_the_search
from ..problem import Problem, State, starts_of
from ..results import Stopped
from ..runtime.loop import Run
from ..runtime.puzzle import Puzzle, tuned
from ..runtime.ranking import Draws, RankedTree
from ..runtime.stages import Stages
from ..runtime.sweep import Sweep, TreeSearch
from ..runtime.tree import CHILDREN
from ..tree.backtrack import Tree
from ..tree.ranking import SHORTEST, AnyOrder, PythonsOrder
from .engines import backtracking, general_job, job_for, on_graph, run_for, whole_tree

ATTEMPTS = (1 << 13, 300.0), (1 << 22, inf)
"""For each attempt: the states within which some must merge, and else the most seconds for backtracking."""
JUDGING_SECONDS = 0.5
SUSPICIOUS_DEPTH = 1000
"""A path that backtracking has followed so far is checked for a cycle, and again at twice the depth."""
SHORTEST_TUNED = 2000
"""A stretch of so many nodes is listed, if a puzzle's own kernel does that."""
FEW = 20_000
"""A puzzle with at most this many solutions lists them all, and ranks them in sorted order."""


def draw_paths(problem: Problem, draws: Draws, stages: Stages) -> tuple[int, list[list[Any]]]:
    """The number of paths to a goal, and those that are drawn, as `moves` gave them."""
    for states, seconds in ATTEMPTS:
        if found := by_merging(problem, draws, stages, states):
            return found
        if problem.key:
            raise unlike_the_search("the paths that were drawn have other counts")
        if found := by_backtracking(problem, draws, stages, seconds):
            return found
    raise AssertionError("the last attempt has no limit")


def by_merging(problem: Problem, draws: Draws, stages: Stages, states: int) -> tuple[int, list[Any]] | None:
    """Draw from the graph of the states, unless they cannot be kept, or none of the first `states` merge."""
    try:
        hash(() if problem.key else tuple(starts_of(problem)))
        with stages.next() as options:
            run = on_graph(problem, options, lambda space: RankedPaths(space, options.max_depth, draws))
            search = run.finish(
                lambda search: not problem.key and search.nodes > states and not search.does_merge
            )
    except (TypeError, InputError, Stopped) as error:
        if problem.key or not concerns_only_merging(error):
            raise
        return None
    stages.add(run)
    return None if search.drawn is None else (search.total, search.drawn)


def concerns_only_merging(error: Exception) -> bool:
    """Whether backtracking may do without this error. A `TypeError` may be for a state with no hash."""
    if isinstance(error, Stopped):
        return error.reason == "memory"
    return isinstance(error, TypeError) or isinstance(error.__context__, NotCompiled)


def by_backtracking(
    problem: Problem, draws: Draws, stages: Stages, seconds: float
) -> tuple[int, list[Any]] | None:
    """Draw from the tree, unless that would take longer than `seconds`."""
    due = JUDGING_SECONDS if seconds < inf else inf
    deepest = SUSPICIOUS_DEPTH if stages.options.max_depth is None else inf

    def make(native: bool, before: RankedTree | None) -> RankedTree:
        tree = Tree.of(problem, "count", options.max_depth)
        counter = general_job(tree, options, native, before)
        if not counter.notes.is_reordered:
            return PythonsOrder(counter, tree, options.workers, draws)
        return AnyOrder(counter, tree, options.workers, draws)

    def is_too_long(search: RankedTree) -> bool:
        nonlocal due
        is_settled = search.engine == "native" or run.fallback or options.engine == "python"
        if not is_settled or run.seconds <= due or search.sweep.done:
            return False
        due = 2 * run.seconds
        return bool(run.seconds > seconds * search.figures()["share"])

    def is_on_cycle(search: RankedTree) -> bool:
        nonlocal deepest
        for piece, stretch in search.sweep.growing.items():
            if len(stretch.first) > deepest and piece.walk:
                deepest = 2 * len(stretch.first)
                for state in repeats(state for state, is_on_path in piece.walk.open_states() if is_on_path):
                    if seconds < inf:
                        return True  # merging may show that the cycle leads to no goal
                    raise InputError(f"there is no end to the paths: {quoted(state)} is on a cycle")
        return False

    try:
        with stages.next() as options:
            run = run_for(problem, options, make)
            search = run.finish(lambda search: is_on_cycle(search) or is_too_long(search))
    except Stopped as stop:
        if stop.reason != "max_depth" or stages.options.max_depth is not None:
            raise
        if seconds < inf:
            return None  # merging may show a state on the cycle, or that it leads to no goal
        raise InputError(f"there is no end to the paths: {stop.args[2]}") from None
    stages.add(run)
    return (search.total, search.drawn) if search.done else None


def repeats(path: Iterable[State]) -> Iterator[State]:
    """Some states that a path comes back to, found without a hash (Brent, 1980)."""
    kept = None
    with suppress(ValueError, TypeError):  # the `==` of arrays has no truth value
        for number, state in enumerate(path, 1):
            if number > 1 and state == kept:
                yield state
            if number.bit_count() == 1:
                kept = state


# The parts of which a puzzle makes its own draws


def counted(puzzle: Puzzle, stages: Stages) -> TreeSearch:
    with stages.next() as options:
        run = whole_tree(puzzle, options, None, lambda search: None)
    stages.add(run)
    return run.search


def all_solutions(puzzle: Puzzle, stages: Stages) -> list[State]:
    with stages.next() as options:
        run: Run[Sweep] = backtracking(puzzle, "all", options)
        found: dict[State, None] = {}

        def take(sweep: Sweep) -> None:
            while sweep.solutions:
                found.update(dict.fromkeys(sweep.solutions.pop()))

        take(run.finish(take))
    stages.add(run)
    return [*found]


def in_tree_order(
    puzzle: Puzzle,
    ranks: Callable[[int], Iterator[int]],
    wanted: int,
    stages: Stages,
    accept: Callable[[State], bool] | None = None,
) -> list[State]:
    """The solutions with the first so many ranks, in the order in which `moves` leads to them."""

    def make(native: bool, before: RankedTree | None) -> RankedTree:
        counter, lister = (job_for(puzzle, want, options, native, CHILDREN) for want in ("count", "all"))
        counter = replace(counter, tasks=lister.tasks)  # a count's own tasks may use a symmetry
        shortest = SHORTEST_TUNED if native else SHORTEST
        return RankedTree(counter, lister, shortest, options.workers, ranks, wanted, accept)

    with stages.next() as options:
        run = Run(options, make, tuned(puzzle, "count", options).is_large)
        drawn = run.finish().drawn
    stages.add(run)
    return drawn
