"""The questions that can be asked of a problem. `docs/reference.md` describes their options."""

from collections.abc import Iterator
from typing import Any, Literal, Unpack

from .errors import InputError, quoted, whole_number
from .problem import Problem, State
from .results import NO_SEARCH, Census, Count, Estimate, First, Shortest, ShortestCount, Trace
from .runtime.loop import Run
from .runtime.options import COUNT_ONLY, CountKeywords, Keywords, Options
from .search.engines import backtracking, breadth_first, census, counting, is_large, job_for, stream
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
    return First(solution=solution, path=path, _max_depth=checked.max_depth, problem=problem, **run.facts())


def solutions(problem: Problem, **options: Unpack[Keywords]) -> Iterator[State]:
    """Every solution, found by backtracking as the caller asks for them."""
    _require_tree("solutions", problem)
    return stream(backtracking(problem, "all", Options.of("solutions", options)))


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

    def make(native: bool) -> Estimator:
        return Estimator(job_for(problem, "count", checked, native), checked.workers, seed)

    run = Run(checked, make, is_large(problem, "count"))
    found = run.finish()
    ranges: dict[str, Any] = {
        "count": found.count,
        "total_nodes": found.total_nodes,
        "total_seconds": found.total_seconds,
    }
    return Estimate(**ranges, problem=problem, **run.facts())


def shortest(problem: Problem, **options: Unpack[Keywords]) -> Shortest:
    """A shortest path from the start to a goal; `None` when no goal can be reached."""
    _require_goal("shortest", problem)
    checked = Options.of("shortest", options)
    if isinstance(problem, Puzzle) and (tuned := problem._shortest(checked)):
        return tuned
    run = breadth_first(problem, "shortest", checked)
    search = run.finish()
    length, path = (search.depth, search.path()) if search.goals else (None, None)
    return Shortest(length=length, path=path, layers=search.layers, problem=problem, **run.facts())


def count_shortest(problem: Problem, **options: Unpack[Keywords]) -> ShortestCount:
    """The number of shortest paths from the start to a goal, and their length."""
    _require_goal("count_shortest", problem)
    checked = Options.of("count_shortest", options)
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return ShortestCount(count=0, length=None, problem=problem, **NO_SEARCH)
    run = breadth_first(problem, "count_shortest", checked)
    search = run.finish()
    paths, length = sum(map(search.ways, search.goals)), search.depth if search.goals else None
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
