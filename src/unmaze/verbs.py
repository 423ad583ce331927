"""The questions that can be asked of a problem. `docs/reference.md` describes their options."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import Any, Literal, Unpack

from .errors import InputError, quoted, whole_number
from .graph.best_first import BestFirst
from .graph.both_ends import BothEnds
from .graph.dag import AllPaths
from .graph.distances import Distances
from .problem import NOT_GIVEN, Moves, Problem, State, starts_of
from .results import (
    NO_SEARCH,
    Census,
    Cheapest,
    CheapestPaths,
    Count,
    Estimate,
    First,
    Shortest,
    ShortestCount,
    Trace,
)
from .runtime.loop import Run
from .runtime.options import COUNT_ONLY, CountKeywords, Keywords, Options
from .runtime.search import Search
from .search.engines import backtracking, breadth_first, census, counting, is_large, job_for, on_graph, stream
from .search.heuristic import Heuristic, require_admissible
from .search.labels import labels_down, real_path, route_along
from .search.puzzle import Puzzle
from .search.trace import BacktrackStory, BreadthStory, events


def first(problem: Problem, **options: Unpack[Keywords]) -> First:
    """The first solution that backtracking meets; `None` when it is proved that there is none."""
    _require_tree("first", problem)
    checked = Options.of("first", options)
    if isinstance(problem, Puzzle) and (guessed := problem._first(checked)):
        return guessed
    run = backtracking(problem, "first", checked)
    sweep = run.finish(lambda sweep: sweep.solutions)
    solution = sweep.solutions[0] if sweep.solutions else None
    path = None if isinstance(problem, Puzzle) else sweep.path
    labels = labels_down(problem, path) if path and sweep.notes.has_labels else None
    return First(
        solution=solution,
        path=path,
        _labels=labels,
        _max_depth=checked.max_depth,
        problem=problem,
        **run.facts(),
    )


def solutions(problem: Problem, **options: Unpack[Keywords]) -> Iterator[State]:
    """Every solution, found by backtracking as the caller asks for them."""
    _require_tree("solutions", problem)
    return stream(backtracking(problem, "all", Options.of("solutions", options)), isinstance(problem, Puzzle))


def count(problem: Problem, **options: Unpack[CountKeywords]) -> Count:
    """The number of solutions, by backtracking."""
    _require_tree("count", problem)
    run = counting(
        problem, Options.of("count", options, refused=["workers"] if options.get("client") else [])
    )
    return Count(count=run.search.count, problem=problem, **run.facts())


def estimate(problem: Problem, seed: int | None = None, **options: Unpack[Keywords]) -> Estimate:
    """What `count` would find, visit and take, from a few seconds of random probes."""
    from .runtime.estimate import Estimator

    _require_tree("estimate", problem)
    checked = Options.of("estimate", options)
    seed = None if seed is None else whole_number("seed", seed, 0)

    def make(native: bool, trial: Search | None) -> Estimator:
        return Estimator(job_for(problem, "count", checked, native, trial=trial), checked.workers, seed)

    run = Run(checked, make, is_large(problem, "count"))
    found = run.finish()
    ranges: dict[str, Any] = {
        "count": found.count,
        "total_nodes": found.total_nodes,
        "total_seconds": found.total_seconds,
    }
    return Estimate(**ranges, problem=problem, **run.facts())


def shortest(
    problem: Problem, target: State = NOT_GIVEN, backward: Moves | None = None, **options: Unpack[Keywords]
) -> Shortest:
    """A shortest path from a start to a goal; `None` when no goal can be reached.

    A `target` takes the goal's place. With `backward`, which gives the states that lead to a state, the
    search goes from both ends.
    """
    _require_problem("shortest", problem)
    checked = Options.of("shortest", options)
    if backward is not None:
        return _from_both_ends(problem, target, backward, checked)
    asked = problem if target is NOT_GIVEN else _with_target(problem, target)
    _require_goal("shortest", asked)
    if isinstance(asked, Puzzle) and (tuned := asked._shortest(checked)):
        return tuned
    run = breadth_first(asked, "shortest", checked)
    search = run.finish()
    length, path = (search.depth, search.path()) if search.goals else (None, None)
    labels = route_along(problem, path)[1] if path and search.notes.has_labels else None
    return Shortest(
        length=length, path=path, layers=search.layers, _labels=labels, problem=problem, **run.facts()
    )


def _with_target(problem: Problem, target: State) -> Problem:
    key = problem.key
    name = key(target) if key else target

    def goal(state: State) -> Any:
        return (state if key is None else key(state)) == name

    return Problem(starts=starts_of(problem), moves=problem.moves, goal=goal, key=key)


def _from_both_ends(problem: Problem, target: State, backward: Moves, options: Options) -> Shortest:
    if target is NOT_GIVEN:
        raise InputError("a search from both ends needs a target: the one state that backward starts from")
    _require_function("backward", backward)
    run = on_graph(problem, options, lambda space: BothEnds(space, target, backward, options.max_depth))
    search = run.finish()
    path, labels = (
        route_along(problem, search.space.states(search.numbers)) if search.numbers else (None, None)
    )
    length = len(path) - 1 if path else None
    return Shortest(length=length, path=path, layers=None, _labels=labels, problem=problem, **run.facts())


def cheapest(
    problem: Problem,
    heuristic: Heuristic | None = None,
    method: Literal["auto", "ida"] = "auto",
    **options: Unpack[Keywords],
) -> Cheapest:
    """A path of least cost from a start to a goal, by Dijkstra's algorithm, or with a `heuristic` by A*."""
    _require_goal("cheapest", problem)
    checked = Options.of("cheapest", options)
    _require_function("heuristic", heuristic)
    if method not in ("auto", "ida"):
        raise InputError(f"method must be 'auto' or 'ida', not {quoted(method)}")
    found: dict[str, Any] = {"cost": None, "length": None, "path": None, "_heuristic": heuristic}
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return Cheapest(**found, expanded=0, problem=problem, **NO_SEARCH)
    run = on_graph(
        problem, checked, lambda space: BestFirst(space, problem.goal, checked.max_depth, heuristic)
    )
    search = run.finish()
    if len(search.goals):
        path, labels = search.path_to(search.goals[0]), None
        if problem.key or search.notes.has_labels:
            path, labels = route_along(problem, path, by_cost=True)
        require_admissible(heuristic, path[-1])
        found |= {
            "cost": search.cost_of(search.goals[0]),
            "length": len(path) - 1,
            "path": path,
            "_labels": labels,
        }
    return Cheapest(**found, expanded=search.expanded[0], problem=problem, **run.facts())


def cheapest_paths(problem: Problem, **options: Unpack[Keywords]) -> CheapestPaths:
    """All the paths of least cost from a start to a goal: their number, their states, and each in turn."""
    _require_goal("cheapest_paths", problem)
    checked = Options.of("cheapest_paths", options)
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return CheapestPaths(
            cost=None, count=0, _paths=partial(iter, ()), _states=frozenset, problem=problem, **NO_SEARCH
        )
    run = on_graph(
        problem, checked, lambda space: BestFirst(space, problem.goal, checked.max_depth, ties=True)
    )
    search = run.finish()
    counter, space = search.counter, search.space
    assert counter is not None

    def paths() -> Iterator[list[State]]:
        return (real_path(problem, space.states(numbers)) for numbers in counter.paths(search.goals))

    def states() -> Collection[State]:
        found = space.states([*islice(counter.order, counter.on_paths)])
        try:
            return frozenset(found)
        except TypeError:
            return found

    cost = search.cost_of(search.goals[0]) if len(search.goals) else None
    return CheapestPaths(
        cost=cost, count=counter.total, _paths=paths, _states=states, problem=problem, **run.facts()
    )


def distances(problem: Problem, **options: Unpack[Keywords]) -> Distances:
    """The least cost of reaching each state that can be reached. The goal is ignored."""
    _require_problem("distances", problem)
    checked = Options.of("distances", options)
    run = on_graph(problem, checked, lambda space: BestFirst(space, None, checked.max_depth))
    return Distances(_search=run.finish(), problem=problem, **run.facts())


def count_paths(problem: Problem, **options: Unpack[Keywords]) -> Count:
    """The number of paths from a start to a goal, with each state visited once."""
    _require_goal("count_paths", problem)
    checked = Options.of("count_paths", options)
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return Count(count=0, problem=problem, **NO_SEARCH)
    run = on_graph(problem, checked, lambda space: AllPaths(space, checked.max_depth))
    return Count(count=run.finish().counter.total, problem=problem, **run.facts())


def count_shortest(problem: Problem, **options: Unpack[Keywords]) -> ShortestCount:
    """The number of shortest paths from the start to a goal, and their length."""
    _require_goal("count_shortest", problem)
    checked = Options.of("count_shortest", options)
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return ShortestCount(count=0, length=None, problem=problem, **NO_SEARCH)
    run = breadth_first(problem, "count_shortest", checked)
    search = run.finish()
    paths, length = (
        search.ways.total(search.goals) if search.ways else 0,
        search.depth if search.goals else None,
    )
    return ShortestCount(count=paths, length=length, problem=problem, **run.facts())


def explore(problem: Problem, **options: Unpack[Keywords]) -> Census:
    """Every state that can be reached, counted by its distance from the start. The goal is ignored."""
    _require_problem("explore", problem)
    run = census(problem, Options.of("explore", options))
    search = run.finish()
    return Census(
        total=search.nodes,
        depth=search.depth,
        layers=search.layers,
        farthest=search.farthest(),
        problem=problem,
        **run.facts(),
    )


def trace(
    problem: Problem, search: Literal["backtrack", "bfs"] | None = None, **options: Unpack[Keywords]
) -> Trace:
    """Each step of a search, as the caller asks for them. A trace runs in the interpreter."""
    _require_problem("trace", problem)
    checked = Options.of("trace", options, refused=[*COUNT_ONLY, "workers"])
    if checked.engine == "native":
        raise InputError("trace runs in the interpreter, and cannot honour engine='native'")
    if search is None:
        search = "bfs" if problem.goal is None or _is_graph(problem) else "backtrack"
    if search == "backtrack":
        _require_tree("a backtracking trace", problem)
    elif search != "bfs":
        raise InputError(f"search must be 'backtrack' or 'bfs', not {quoted(search)}")
    story = BreadthStory if search == "bfs" else BacktrackStory
    return Trace(problem, lambda: events(story(problem, checked.max_depth), checked))


def _is_graph(problem: Problem) -> bool:
    return problem.key is not None or (isinstance(problem, Puzzle) and problem._has_cycles)


def _require_problem(verb: str, problem: object) -> None:
    if not isinstance(problem, Problem):
        raise InputError(f"{verb} takes a Problem or a built-in puzzle, not {quoted(problem)}")


def _require_function(name: str, function: object) -> None:
    if function is not None and not callable(function):
        raise InputError(f"{name} must be a function of a state, not {quoted(function)}")


def _require_goal(verb: str, problem: Problem) -> None:
    _require_problem(verb, problem)
    if problem.goal is None:
        raise InputError(
            f"{verb} needs a goal; a problem without one can only be explored, or traced breadth-first"
        )


def _require_tree(verb: str, problem: Problem) -> None:
    _require_goal(verb, problem)
    if _is_graph(problem):
        why = "cannot use a key" if problem.key else f"would go round in circles on {type(problem).__name__}"
        raise InputError(f"{verb} remembers no states, so it {why}: use shortest")
