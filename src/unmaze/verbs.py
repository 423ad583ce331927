"""The questions that can be asked of a problem. `docs/reference.md` describes their options."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, starmap
from typing import Any, Literal, Unpack, overload

from .errors import InputError, NotCompiled, quoted, whole_number
from .graph.best_first import BestFirst
from .graph.both_ends import BothEnds
from .graph.distances import CostTree, Distances
from .graph.inlined import best_first
from .graph.path_totals import in_order
from .graph.paths import Paths, route_to_goal
from .model.dominance import Dominance, DominanceFunction
from .model.heuristic import Heuristic
from .model.routes import Route, path_fields, route_along, route_down, route_of
from .problem import NOT_GIVEN, Move, Moves, Problem, State, require_function, starts_of, state_of
from .results import (
    NO_SEARCH,
    Best,
    Census,
    Cheapest,
    CheapestPaths,
    Count,
    Counts,
    Estimate,
    First,
    GroupedPathCount,
    PathCount,
    Sample,
    Shortest,
    ShortestCount,
    Trace,
    stopped_before_start,
)
from .runtime.loop import Run
from .runtime.memory import out_of_memory
from .runtime.options import LONG_RUNS_ONLY, CountKeywords, Keywords, LayerKeywords, Options
from .runtime.puzzle import Puzzle, allows_dominance, tuned
from .runtime.search import Search
from .runtime.sweep import Sweep, TreeSearch
from .search.best import METHODS as BEST_METHODS
from .search.best import BestQuestion
from .search.breadth_first import breadth_first
from .search.cheapest import METHODS as CHEAPEST_METHODS
from .search.cheapest import CheapestQuestion
from .search.engines import (
    backtracking,
    job_for,
    on_graph,
    whole_tree,
)
from .search.paths import PathsQuestion
from .search.promises import check_ties
from .search.streaming import Stream, stream
from .search.trace import SEARCHES, BacktrackTracer, BreadthTracer, CheapestTracer, Tracer, events
from .tree.best import Objective
from .tree.counts import Grouping, Groups


def first(problem: Problem, **options: Unpack[Keywords]) -> First:
    """Find the first solution that backtracking meets. `.solution` is None if there is no solution.

    >>> from unmaze import Queens, first
    >>> first(Queens(4)).solution
    (1, 3, 0, 2)
    """
    _require_tree("first", problem)
    checked = Options.of("first", options)
    guessed: First | None = tuned(problem, "first", checked).result()
    if guessed:
        return guessed

    def conclude(sweep: Sweep) -> dict[str, Any]:
        if isinstance(problem, Puzzle) or not sweep.path:
            return {"solution": next(iter(sweep.solutions), None), "path": None}
        route = route_of(sweep.path)
        if sweep.notes.is_compiled:
            route = route_down(problem, [move.state for move in route], sweep.notes.has_labels)
        return {"solution": route[-1].state, **path_fields(route)}

    with checked.watchdog:
        run = backtracking(problem, "first", checked)
        found = run.answer(conclude, lambda sweep: sweep.solutions)
    return First(**found, _max_depth=checked.max_depth, problem=problem, **run.facts())


def solutions(problem: Problem, **options: Unpack[Keywords]) -> Stream:
    """Iterate over every solution. Backtracking finds them as the caller asks for them.

    >>> from unmaze import Queens, solutions
    >>> list(solutions(Queens(4)))
    [(1, 3, 0, 2), (2, 0, 3, 1)]
    """
    _require_tree("solutions", problem)
    checked = Options.of("solutions", options)
    with checked.watchdog:
        run = backtracking(problem, "all", checked)
    return stream(run, problem)


@overload
def count(problem: Problem, by: None = None, **options: Unpack[CountKeywords]) -> Count: ...
@overload
def count(problem: Problem, by: Callable[[State], Hashable], **options: Unpack[CountKeywords]) -> Counts: ...
def count(
    problem: Problem, by: Callable[[State], Hashable] | None = None, **options: Unpack[CountKeywords]
) -> Count:
    """Count the solutions by backtracking. With `by`, also count them for each value of `by(state)`.

    With `by` and no goal, every state is a solution.

    >>> from unmaze import Queens, count
    >>> count(Queens(5)).count
    10
    >>> count(Queens(4), by=lambda columns: columns[0]).counts
    {1: 1, 2: 1}
    """
    _require_tree("count", problem, needs_goal=by is None)
    require_function("by", by)
    checked = Options.of("count", options, refused=["disk"])
    visitor = None if by is None else Grouping(by)

    def conclude(search: TreeSearch) -> None:
        if isinstance(groups := search.findings, Groups):
            groups.gather(search.notes.require_room)
            if groups.has_lookalikes and search.notes.is_reordered:
                raise NotCompiled("the order of a set decides which of two equal values of by is met first")

    with checked.watchdog:
        run = whole_tree(problem, checked, visitor, conclude)
    if isinstance(groups := run.search.findings, Groups):
        return Counts(count=run.search.count, counts=groups.in_order(), problem=problem, **run.facts())
    return Count(count=run.search.count, problem=problem, **run.facts())


def best(
    problem: Problem,
    *,
    maximize: Callable[[State], Any] | None = None,
    minimize: Callable[[State], Any] | None = None,
    bound: Callable[[State], Any] | None = None,
    dominance: DominanceFunction | None = None,
    method: Literal["auto", "dfs", "beam"] = "auto",
    **options: Unpack[CountKeywords],
) -> Best:
    """The solution with the greatest or the least score, by branch and bound or by beam search.

    `bound(state)` is the best value that a solution at or below that state could have. With a key, a state
    is skipped unless it scores better than the earlier states with that key. `dominance(state)` gives a group
    and a tuple of resources, and a state is skipped if another of its group is no worse in its score and in
    each resource. With no goal, every state is a solution.

    This finds the greatest sum of fours and sevens that is at most 17:

    >>> from unmaze import Problem, best
    >>> sums = Problem(0, lambda total: [total + n for n in (4, 7) if total + n <= 17])
    >>> result = best(sums, maximize=lambda total: total)
    >>> result.value, result.path
    (16, [0, 4, 8, 12, 16])
    """
    _require_problem("best", problem)
    if problem.key is None and dominance is None:
        _require_tree("best", problem, needs_goal=False)
    objective = _objective(maximize, minimize, bound)
    require_function("dominance", dominance)
    _require_method(method, BEST_METHODS)
    checked = Options.of("best", options, refused=["disk"])
    why = (
        "a key"
        if problem.key
        else "dominance"
        if dominance
        else "method='beam'"
        if method == "beam"
        else None
    )
    if why and (checked.checkpoint or checked.client):
        raise InputError(f"best with {why} remembers every state, so it cannot use a checkpoint or a client")
    with checked.watchdog:
        if dominance and allows_dominance(problem):
            objective = replace(objective, dominance=Dominance.of(dominance, problem.start))
        return BestQuestion(problem, objective, method, checked).answer()


def _objective(maximize: Any, minimize: Any, bound: Any) -> Objective:
    for name, function in ("maximize", maximize), ("minimize", minimize), ("bound", bound):
        require_function(name, function)
    if (maximize is None) == (minimize is None):
        raise InputError(
            "best needs either maximize or minimize, and not both: the function that scores a state"
        )
    return Objective(minimize if maximize is None else maximize, bound, maximize is not None)


def estimate(problem: Problem, seed: int | None = None, **options: Unpack[Keywords]) -> Estimate:
    """Estimate the answer, the nodes and the time of `count`, from a few seconds of random probes.

    >>> from unmaze import Queens, estimate
    >>> value, low, high = estimate(Queens(5), seed=1).count
    >>> low <= 10 <= high
    True
    """
    from .runtime.estimate import Estimator

    _require_tree("estimate", problem)
    checked = Options.of("estimate", options)
    seed = None if seed is None else whole_number("seed", seed, 0)

    def make(native: bool, trial: Search | None) -> Estimator:
        return Estimator(job_for(problem, "count", checked, native, trial=trial), checked.workers, seed)

    with checked.watchdog:
        run = Run(checked, make, tuned(problem, "count", checked).is_large)
        found = run.finish()
    totals: dict[str, Any] = {"total_nodes": found.total_nodes, "total_seconds": found.total_seconds}
    return Estimate(count=found.count, **totals, problem=problem, **run.facts())


def shortest(
    problem: Problem,
    target: State = NOT_GIVEN,
    backward: Moves | None = None,
    **options: Unpack[LayerKeywords],
) -> Shortest:
    """A shortest path from a start to a goal; `None` when no goal can be reached.

    A `target` takes the goal's place. With `backward`, which gives the states that lead to a state, the
    search goes from both ends.

    >>> from unmaze import Problem, shortest
    >>> shortest(Problem(1, lambda n: [n + 1, n * 2]), target=10).path
    [1, 2, 4, 5, 10]
    """
    _require_problem("shortest", problem)
    if backward is not None:
        return _from_both_ends(problem, target, backward, Options.of("a search from both ends", options))
    checked = Options.of("shortest", options, refused=())
    with checked.watchdog:
        asked = problem if target is NOT_GIVEN else _with_target(problem, target)
    _require_goal("shortest", asked)
    solved: Shortest | None = tuned(asked, "shortest", checked).result()
    if solved:
        return solved
    with checked.watchdog:
        run = breadth_first(asked, "shortest", checked)
        route = run.answer(route_to_goal)
    length, layers = len(route) - 1 if route else None, run.search.layers
    return Shortest(
        **path_fields(route), length=length, layers=layers, _asked=asked, problem=problem, **run.facts()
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
    require_function("backward", backward)

    def conclude(search: BothEnds) -> Route | None:
        return route_along(problem, search.space.states(search.numbers)) if search.numbers else None

    with options.watchdog:
        run = on_graph(
            problem,
            options,
            lambda space: BothEnds(space, target, backward, options.max_depth),
            backward,
            target,
        )
        route = run.answer(conclude)
    length = len(route) - 1 if route else None
    return Shortest(**path_fields(route), length=length, layers=None, problem=problem, **run.facts())


def cheapest(
    problem: Problem,
    heuristic: Heuristic | None = None,
    method: Literal["auto", "astar", "beam", "ida"] = "auto",
    *,
    dominance: DominanceFunction | None = None,
    **options: Unpack[Keywords],
) -> Cheapest:
    """A path of least cost from a start to a goal, by Dijkstra's algorithm, or with a `heuristic` by A*.

    `dominance(state)` gives a group and a tuple of resources. A state is dropped if another of its group has
    cost no more, and has no more of any resource.

    >>> from unmaze import Move, Problem, cheapest
    >>> roads = {"a": [Move("b", 1), Move("c", 5)], "b": [Move("c", 2)], "c": []}
    >>> result = cheapest(Problem("a", lambda town: roads[town], goal=lambda town: town == "c"))
    >>> result.cost, result.path
    (3, ['a', 'b', 'c'])
    """
    _require_goal("cheapest", problem)
    checked = Options.of("cheapest", options)
    require_function("heuristic", heuristic)
    require_function("dominance", dominance)
    _require_method(method, CHEAPEST_METHODS)
    if method == "ida" and dominance:
        raise InputError("IDA* remembers no states, so it cannot use dominance: choose another method")
    dominance = dominance if allows_dominance(problem) else None
    question = CheapestQuestion(problem, heuristic, dominance, method, checked)
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return question.result(None, 0, NO_SEARCH)
    if not (heuristic or dominance) and (solved := tuned(problem, "shortest", checked).result()):
        facts = {name: getattr(solved, name) for name in NO_SEARCH}
        return question.result(solved.path and route_of(solved.path), solved.nodes, facts)
    with checked.watchdog:
        return question.answer()


def cheapest_paths(problem: Problem, **options: Unpack[Keywords]) -> CheapestPaths:
    """All the paths of least cost from a start to a goal: their number, their states, and each in turn.

    >>> from unmaze import Move, Problem, cheapest_paths
    >>> roads = {"a": [Move("b", 1), Move("c", 3)], "b": [Move("c", 2)], "c": []}
    >>> paths = cheapest_paths(Problem("a", lambda town: roads[town], goal=lambda town: town == "c"))
    >>> paths.cost, paths.count, sorted(paths)
    (3, 2, [['a', 'b', 'c'], ['a', 'c']])
    """
    _require_goal("cheapest_paths", problem)
    checked = Options.of("cheapest_paths", options)
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return CheapestPaths(
            cost=None, count=0, _paths=partial(iter, ()), _states=frozenset, problem=problem, **NO_SEARCH
        )
    with checked.watchdog:
        run = on_graph(
            problem, checked, lambda space: BestFirst(space, problem.goal, checked.max_depth, ties=True)
        )
        cost = run.answer(lambda search: check_ties(problem, search, checked))
    search = run.search
    counter, space = search.counter, search.space
    assert counter is not None

    def paths() -> Iterator[list[State]]:
        return starmap(Paths(space).through, counter.paths(search.goals))

    def states() -> Collection[State]:
        found = space.states([*islice(counter.order, counter.on_paths)])
        try:
            return frozenset(found)
        except TypeError:
            return found

    return CheapestPaths(
        cost=cost, count=counter.total, _paths=paths, _states=states, problem=problem, **run.facts()
    )


def distances(problem: Problem, **options: Unpack[Keywords]) -> Distances:
    """The least cost of reaching each state that can be reached. The goal is ignored.

    >>> from unmaze import Move, Problem, distances
    >>> roads = {"a": [Move("b", 1), Move("c", 5)], "b": [Move("c", 2)], "c": []}
    >>> table = distances(Problem("a", lambda town: roads[town]))
    >>> table["c"], table.path("c"), table.at(1)
    (3, ['a', 'b', 'c'], ['b'])
    """
    _require_problem("distances", problem)
    checked = Options.of("distances", options)
    with checked.watchdog:
        run = on_graph(problem, checked, lambda space: best_first(space, None, checked.max_depth))
        search = run.finish()
    tree = CostTree(search.space, search.cost, search.link, search.start_count)
    return Distances(_tree=tree, problem=problem, **run.facts())


@overload
def count_paths(problem: Problem, by: None = None, **options: Unpack[CountKeywords]) -> Count: ...
@overload
def count_paths(
    problem: Problem, by: Callable[[State], Hashable] | Literal["cost"], **options: Unpack[CountKeywords]
) -> Counts: ...
def count_paths(
    problem: Problem,
    by: Callable[[State], Hashable] | Literal["cost"] | None = None,
    **options: Unpack[CountKeywords],
) -> Count:
    """The number of paths from a start to a goal, with each state visited once.

    With `by`, also count them for each value of `by(solution)`, or with "cost" for each total cost.

    This counts the ways to climb 50 stairs, one or two at a time:

    >>> from unmaze import Problem, count_paths
    >>> stairs = Problem(0, lambda n: [m for m in (n + 1, n + 2) if m <= 50], goal=lambda n: n == 50)
    >>> count_paths(stairs).count
    20365011074
    """
    _require_goal("count_paths", problem)
    if not (by is None or callable(by) or (isinstance(by, str) and by == "cost")):
        raise InputError(f"by must be a function of a solution, or 'cost', not {quoted(by)}")
    if isinstance(problem, Puzzle) and problem._is_tree:  # its own count merges what can be merged
        return count(problem, len if by == "cost" else by, **options)
    if callable(by) and problem.key:
        raise InputError(
            "count_paths cannot count by a function if there is a key: it keeps one state for each key, "
            "and by might tell the others apart. Make the key the state, or count by 'cost'"
        )
    checked = Options.of("count_paths", options, refused=["client", "disk"])
    total, totals, facts = 0, dict[Any, int](), NO_SEARCH
    if not (isinstance(problem, Puzzle) and problem._why_unreachable()):
        with checked.watchdog:
            run = PathsQuestion(problem, by, checked).run()
            search = run.finish()
        total, totals, facts = search.total, {} if by is None else search.totals, run.facts()
    if by is None:
        return PathCount(count=total, problem=problem, **facts)
    return GroupedPathCount(count=total, counts=in_order(totals, by), problem=problem, **facts)


def sample(problem: Problem, k: int = 1, *, seed: int | None = None, **options: Unpack[Keywords]) -> Sample:
    """`k` independent draws, in each of which every solution that `count` counts is exactly as likely.

    A `seed` gives the same draws with any engine and any workers.

    >>> from unmaze import Problem, sample
    >>> words = Problem("", lambda word: [word + "a", word + "b"], goal=lambda word: len(word) == 3)
    >>> draws = sample(words, 2, seed=1)
    >>> draws.solutions, draws.count
    (['aba', 'aab'], 8)
    """
    from random import Random

    from .runtime.ranking import DRAW_BYTES, Draws
    from .runtime.stages import Stages
    from .search.sampling import draw_paths

    _require_goal("sample", problem)
    checked = Options.of("sample", options)
    seed = Random().getrandbits(128) if seed is None else whole_number("seed", seed, 0)
    draws, stages = Draws(whole_number("k", k, 0), seed), Stages(checked)
    if not checked.has_room_for(needed := DRAW_BYTES * draws.count):
        raise stopped_before_start(out_of_memory(needed, checked.memory_limit))
    paths = labels = None
    with checked.watchdog:
        if isinstance(problem, Puzzle):
            total, drawn = problem._draw(draws, stages)
        else:
            total, routes = draw_paths(problem, draws, stages)
            paths = [[*map(state_of, route)] for route in routes]
            labels = [[move.label if type(move) is Move else None for move in route[1:]] for route in routes]
            drawn = [path[-1] for path in paths]
    return Sample(solutions=drawn, count=total, paths=paths, labels=labels, problem=problem, **stages.facts())


def count_shortest(problem: Problem, **options: Unpack[LayerKeywords]) -> ShortestCount:
    """The number of shortest paths from the start to a goal, and their length.

    >>> from unmaze import Problem, count_shortest
    >>> grid = Problem((0, 0), lambda p: [(p[0] + 1, p[1]), (p[0], p[1] + 1)], goal=lambda p: p == (2, 2))
    >>> result = count_shortest(grid)
    >>> result.count, result.length
    (6, 4)
    """
    _require_goal("count_shortest", problem)
    checked = Options.of("count_shortest", options, refused=())
    if isinstance(problem, Puzzle) and problem._why_unreachable():
        return ShortestCount(count=0, length=None, problem=problem, **NO_SEARCH)
    with checked.watchdog:
        run = breadth_first(problem, "count_shortest", checked)
        search = run.finish()
    length = search.depth if search.paths else None
    return ShortestCount(count=search.paths, length=length, problem=problem, **run.facts())


def explore(problem: Problem, **options: Unpack[LayerKeywords]) -> Census:
    """Every state that can be reached, counted by its distance from the start. The goal is ignored.

    >>> from unmaze import Problem, explore
    >>> ring = explore(Problem(0, lambda n: [(n + 1) % 6, (n - 1) % 6]))
    >>> ring.total, ring.layers, ring.farthest
    (6, [1, 2, 2, 1], [3])
    """
    _require_problem("explore", problem)
    checked = Options.of("explore", options, refused=())
    with checked.watchdog:
        run = breadth_first(problem, "explore", checked)
        search = run.finish()
    return Census(
        total=sum(search.layers),
        depth=search.depth,
        layers=search.layers,
        farthest=search.farthest(),
        problem=problem,
        **run.facts(),
    )


def trace(
    problem: Problem,
    search: Literal["backtrack", "bfs", "cheapest", "best", "best-first", "beam"] | None = None,
    heuristic: Heuristic | None = None,
    *,
    maximize: Callable[[State], Any] | None = None,
    minimize: Callable[[State], Any] | None = None,
    bound: Callable[[State], Any] | None = None,
    dominance: DominanceFunction | None = None,
    **options: Unpack[Keywords],
) -> Trace:
    """Yield each step of a search as an `Event`, when the caller asks for it. This runs in the interpreter.

    >>> from unmaze import Problem, trace
    >>> events = trace(Problem(0, lambda n: [n + 1], lambda n: n == 1))
    >>> [(event.kind, event.state) for event in events][:3]
    [('step in', 0), ('step in', 1), ('solution', 1)]
    """
    _require_problem("trace", problem)
    checked = Options.of("trace", options, refused=[*LONG_RUNS_ONLY, "workers"])
    if checked.engine == "native":
        raise InputError("trace runs in the interpreter, and cannot honour engine='native'")
    require_function("heuristic", heuristic)
    require_function("dominance", dominance)
    has_objective = (maximize, minimize, bound) != (None, None, None)
    if search is None and (heuristic or dominance or has_objective):
        search = "best" if has_objective and not heuristic else "cheapest"
    elif search is None:
        search = "bfs" if problem.goal is None or _is_graph(problem) else "backtrack"
    _require_method(search, SEARCHES, "search")
    for argument, is_given, searches in (
        ("a heuristic", heuristic, ("cheapest", "beam")),
        ("a score or a bound", has_objective, ("best", "best-first", "beam")),
        ("dominance", dominance, ("cheapest", "best", "best-first", "beam")),
    ):
        if is_given and search not in searches:
            names = " or ".join(map(repr, searches))
            raise InputError(f"{argument} goes with the search {names}, and not with {search!r}")
    if heuristic and has_objective:
        raise InputError("a beam takes either a heuristic or a score, and not both")
    objective = (
        _objective(maximize, minimize, bound) if has_objective or search in ("best", "best-first") else None
    )
    if search == "backtrack" or (objective and problem.key is None and dominance is None):
        _require_tree("a backtracking trace", problem, needs_goal=not objective)
    elif search == "beam" and not objective:
        _require_goal("a beam without a score", problem)
    dominance = dominance if dominance and allows_dominance(problem) else None
    tracer: Callable[[Problem, int | None], Tracer]
    if objective or dominance or search == "beam":
        from .search.pruning_trace import TRACERS

        tracer = partial(TRACERS[search], objective=objective, heuristic=heuristic, dominance=dominance)
    elif search == "cheapest":
        tracer = partial(CheapestTracer, heuristic=heuristic)
    else:
        tracer = BreadthTracer if search == "bfs" else BacktrackTracer
    return Trace(problem, lambda: events(tracer(problem, checked.max_depth), checked))


def _is_graph(problem: Problem) -> bool:
    return problem.key is not None or (isinstance(problem, Puzzle) and problem._has_cycles)


def _require_method(method: object, methods: tuple[str, ...], name: str = "method") -> None:
    if method not in methods:
        *others, last = map(repr, methods)
        raise InputError(f"{name} must be {', '.join(others)} or {last}, not {quoted(method)}")


def _require_problem(verb: str, problem: object) -> None:
    if not isinstance(problem, Problem):
        raise InputError(f"{verb} takes a Problem or a built-in puzzle, not {quoted(problem)}")


def _require_goal(verb: str, problem: Problem) -> None:
    _require_problem(verb, problem)
    if problem.goal is None:
        raise InputError(f"{verb} needs a goal; for a problem without one, use explore, distances or best")


def _require_tree(verb: str, problem: Problem, needs_goal: bool = True) -> None:
    (_require_goal if needs_goal else _require_problem)(verb, problem)
    if _is_graph(problem):
        why = "cannot use a key" if problem.key else f"would go round in circles on {type(problem).__name__}"
        raise InputError(f"{verb} remembers no states, so it {why}: use shortest")
