"""Checks what `cheapest`, `cheapest_paths` and `best` trust: heuristic, bound, and no negative cost.

The heuristic and the bound are checked at each state of the path found. An *audit* then goes on in the
interpreter, from states that the search passed over, and trusts none of the three. It is short, so it checks
a small problem in full and a large one only in part. A solution that is better than the answer is the proof
that one of them is wrong. The search never reached the audit's states, so exceptions there are ignored.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from heapq import heappop, heappush
from itertools import accumulate, count, islice, pairwise
from math import inf
from time import perf_counter, thread_time
from typing import Any, NamedTuple, TypeAlias

from ..errors import BrokenPromise, quoted
from ..graph.anytime.registry import RegistrySearch
from ..graph.best_first import BestFirst
from ..model.heuristic import Heuristic, require_admissible
from ..model.routes import Route, cost_of, prices_of, route_of
from ..model.scores import measured
from ..problem import Cost, Move, Problem, State, added, bad_cost, plain_number, starts_of, state_of
from ..results import Stopped
from ..rounding import LAST_BITS, PROMISE_SHARE, TIE_SHARE, clearly_exceeds, farthest_tie
from ..runtime.memory import mean_size
from ..runtime.options import Options
from ..runtime.puzzle import Puzzle
from ..runtime.search import Search
from ..runtime.tiering import TieredRun
from ..runtime.watchdog import Watchdog
from ..scopes import set_to
from ..tree.backtrack import Tree
from ..tree.best import BestSoFar, Objective

STATES = 200
"""How many states an audit expands."""
SMALL = 256
"""A search of at most this many nodes is always audited, and for up to `SECONDS`."""
SECONDS, LEAST_SECONDS, SHARE = 1.0, 0.1, 0.03
"""The audit of a larger search may take this fraction of the search's time, within those bounds."""
PERIOD = 32
"""Once a series of short calls is compiled, only one in this many of its larger searches is audited."""
MOST_CHILDREN, MOST_BYTES = 1000, 1 << 20
WEIGHED_FROM, SLOW_FROM, SLOWER = 0.001, 0.03, 20
"""The size of children is measured if making them took over `WEIGHED_FROM` seconds. An expansion ends the
audit if it takes over `SLOW_FROM` seconds, and is `SLOWER` times slower than the mean of the earlier ones."""
REVISITS = 20
"""The most visits that an audit makes for each state that it may expand. A negative cycle would never end."""
REPEATED_NODES, LAST_STATES = 2000, 8
"""The nodes that `audit_bound` searches again, and the states at the route's end that it looks below."""
IGNORED = Exception, SystemExit
IS_AUDITING = ContextVar("is auditing", default=False)


def seconds_to_audit(options: Options) -> float:
    """The time for the audit of the search that has just ended; 0 if there is to be none."""
    run = options.watchdog.run
    assert run is not None
    if (effort := run.effort())["nodes"] <= SMALL:
        return inf
    if (
        isinstance(run, TieredRun)
        and run.is_hot
        and run.series.calls % PERIOD
        and effort["seconds"] < LEAST_SECONDS
    ):
        return 0.0
    return max(LEAST_SECONDS, SHARE * float(effort["seconds"]))


class AuditLimits:
    """Limits the work of an audit, which may meet states that are endless, slow or huge."""

    def __init__(self, problem: Problem, states: int, seconds: float, options: Options) -> None:
        self.problem, self.states, self.options = problem, states, options
        self.seconds = min(SECONDS, seconds, inf if options.timeout is None else options.timeout)
        self.deadline = perf_counter() + self.seconds
        self.expanded, self.expanding_seconds, self.cpu_began = 0, 0.0, thread_time()

    def run(self, audit: Callable[[], object]) -> None:
        """Run an audit. The answer is already found, so the audit's own watchdog replaces the verb's."""
        if IS_AUDITING.get():  # this search is part of a user's function, in another search's audit
            return
        self.options.watchdog.grace = inf
        may_block = self.options.timeout is not None
        with set_to(IS_AUDITING, True), suppress(Stopped), Watchdog(self.seconds, may_block=may_block):
            audit()

    @property
    def has_time(self) -> bool:
        return perf_counter() < self.deadline

    def moves(self, state: State) -> list[Any]:
        """A state's children, up to the first exception; none once the audit may expand no more states."""
        children: list[Any] = []
        if self.states <= 0:
            return children
        self.states, began = self.states - 1, perf_counter()
        with suppress(*IGNORED):
            children.extend(islice(self.problem.moves(state), MOST_CHILDREN))
        if (seconds := perf_counter() - began) > SLOW_FROM:  # the machine may have stalled: use CPU time
            seconds = min(seconds, thread_time() - self.cpu_began)
        is_slower = seconds > SLOW_FROM and seconds * self.expanded > SLOWER * self.expanding_seconds
        if is_slower or (seconds > WEIGHED_FROM and mean_size(children[:1] + children[-1:]) > MOST_BYTES):
            self.states = 0
        self.expanded, self.expanding_seconds = self.expanded + 1, self.expanding_seconds + seconds
        return children


# Costs


def check_cheapest(
    problem: Problem,
    heuristic: Heuristic | None,
    route: Route | None,
    search: Search | None,
    options: Options,
) -> None:
    if heuristic and route:
        require_admissible_along(heuristic, route)
    if not heuristic and isinstance(problem, Puzzle):
        return
    if not (seconds := seconds_to_audit(options)):
        return
    audit = CostAudit(problem, heuristic, cost_of(route) if route else None, seconds, len(route or ()))
    if isinstance(search, BestFirst):
        audit.go_on_from(search, options)
    else:  # there is no frontier to go on from, so the audit may also repeat some of the search's work
        repeated = STATES + audit.length
        if not isinstance(search, RegistrySearch):  # a wrong heuristic may have made that search very short
            repeated = min(getattr(search, "expanded", STATES), repeated)
        audit.run(
            [(0, start) for start in starts_of(problem)], lambda state: None, options, STATES + repeated
        )


def check_ties(problem: Problem, search: BestFirst, options: Options) -> Cost | None:
    """Check a search for all the cheapest paths, and give their cost."""
    least = min(map(search.cost_of, search.goals), default=None)
    if not isinstance(problem, Puzzle) and (seconds := seconds_to_audit(options)):
        CostAudit(problem, None, least, seconds, counts_ties=True).go_on_from(search, options)
    return least


Visit: TypeAlias = tuple[Cost, int, Any, "Visit | None"]
"""(the path's cost, a number that breaks ties, the child as `moves` gave it, the parent's visit)."""


def route_to(visit: Visit | None) -> Route:
    children = []
    while visit:
        _, _, child, visit = visit
        children.append(child)
    return route_of(reversed(children))


def require_admissible_along(heuristic: Heuristic, route: Route) -> None:
    total, still_to_pay = cost_of(route), accumulate(reversed(prices_of(route)), added, initial=0)
    for move, left in zip(reversed(route), still_to_pay):
        require_admissible(heuristic, move.state, left, total)


class CostAudit(NamedTuple):
    """Looks for a path that is cheaper than the answer, by a label-correcting search."""

    problem: Problem
    heuristic: Heuristic | None
    least: Cost | None
    """The cost that the search found, or None if it found that no goal can be reached."""
    seconds: float
    length: int = 0
    """The length of the answer's route, which bounds the rounding error in its cost."""
    counts_ties: bool = False
    """Whether another path that is only as cheap also makes the answer wrong."""

    def go_on_from(self, search: BestFirst, options: Options) -> None:
        if frontier := search.frontier(STATES):
            # Looking up a state is slow in a packed space, and is worthwhile only if the audit can finish.
            is_quick = search.engine == "python" or len(frontier) < STATES
            search.space.expect_look_ups(STATES)
            self.run(frontier, search.expanded_at if is_quick else lambda state: None, options)

    def run(
        self,
        frontier: Iterable[tuple[Cost, State]],
        expanded_at: Callable[[State], Cost | None],
        options: Options,
        states: int = STATES,
    ) -> None:
        """Run the audit. `expanded_at` gives the cost at which the search expanded a state, if known."""
        budget = AuditLimits(self.problem, states, self.seconds, options)

        def audit() -> None:
            for visit in self.goals(frontier, expanded_at, budget):
                if self.beats_answer(visit):
                    raise self.culprit(visit)

        budget.run(audit)

    def goals(
        self,
        frontier: Iterable[tuple[Cost, State]],
        expanded_at: Callable[[State], Cost | None],
        budget: AuditLimits,
    ) -> Iterator[Visit]:
        goal, key, serials = self.problem.goal, self.problem.key or (lambda state: state), count()
        queue: list[Visit] = sorted((cost, next(serials), state, None) for cost, state in frontier)
        reached, children, visits_left = dict[Any, Cost](), dict[Any, list[Any]](), REVISITS * budget.states
        while queue and visits_left and budget.has_time:
            cost, _, child, _ = visit = heappop(queue)
            try:
                if (name := key(state := state_of(child))) in reached and cost >= reached[name]:
                    continue
                reached[name], visits_left = cost, visits_left - 1
                if not (goal and goal(state)):
                    if name not in children and budget.states and self.is_new(cost, expanded_at(state)):
                        children[name] = budget.moves(state)
                    for total, child in self.offers(cost, children.get(name, ())):
                        heappush(queue, (total, next(serials), child, visit))
                    continue
            except IGNORED:
                continue
            yield visit

    def offers(self, paid: Cost, children: Iterable[Any]) -> Iterator[tuple[Cost, Any]]:
        """Each child with the cost of the path to it, if that is a finite number."""
        for child in children:
            try:
                total = paid + (plain_number(child.cost) if type(child) is Move else 1)
                is_finite = abs(total) < inf
            except IGNORED:
                continue
            if is_finite:
                yield total, child

    def is_new(self, cost: Cost, known: Cost | None) -> bool:
        return known is None or self.improves(cost, known)

    def improves(self, cost: Cost, known: Cost) -> bool:
        return bool(cost <= farthest_tie(known, 1) if self.counts_ties else cost < farthest_tie(known, -1))

    def beats_answer(self, goal: Visit) -> bool:
        if self.least is None:
            return True
        cost = goal[0]
        if self.counts_ties:  # the search has counted every path that has no negative cost
            return self.improves(cost, self.least) and any(move.cost < 0 for move in route_to(goal))
        return bool(clearly_exceeds(self.least, cost, max(TIE_SHARE, self.length * LAST_BITS)))

    def culprit(self, goal: Visit) -> BrokenPromise:
        route = route_to(goal)
        for source, move in pairwise(route):
            if move.cost < 0:
                return BrokenPromise(f"{bad_cost(source.state, move)}, and that changes the answer")
        with suppress(*IGNORED):
            try:
                require_admissible_along(self.heuristic or (lambda state: 0), route)
            except BrokenPromise as overestimate:
                return overestimate
        found = "no goal" if self.least is None else f"a cost of {quoted(self.least)}"
        return BrokenPromise(
            f"the search found {found}, but the goal {quoted(route[-1].state)} can be reached at a cost of "
            f"{quoted(goal[0])}: the heuristic must never overestimate, states with one key must have "
            "the same future, and any dominance must hold"
        )


# Bounds


def audit_bound(record: BestSoFar, route: Route, options: Options) -> None:
    """Look below pruned states for a solution that beats the record.

    Only the interpreter records what it prunes. After any other search, the audit repeats the first nodes
    to find pruned states, and also looks below the last states of the route.
    """
    problem, objective, pruned = record.problem, record.objective, record.pruned
    assert record.incumbent
    if not (seconds := seconds_to_audit(options)):
        return
    path = [move.state for move in route]
    value, budget = record.incumbent.value, AuditLimits(problem, STATES, seconds, options)

    def audit() -> None:
        if record.is_interpreted:
            look_below(pruned, objective, path, value, budget)
        else:
            first = first_nodes(objective, budget)
            if first.incumbent and objective.beats(first.record, value):  # a beam goes in another order
                objective.require_bounded([*map(state_of, first.incumbent.path())], first.record)
            look_below(first.pruned, objective, path, value, budget)
            budget.states = STATES
            look_below(path[-LAST_STATES:], objective, path, value, budget)

    if pruned or not record.is_interpreted:
        budget.run(audit)


def first_nodes(objective: Objective, budget: AuditLimits) -> BestSoFar:
    tree = Tree.of(budget.problem, "count", budget.options.max_depth, objective)
    record = BestSoFar(budget.problem, objective)
    walk = tree.walk(tree.whole)
    walk.findings = record
    try:
        while not walk.done and walk.nodes < REPEATED_NODES and budget.has_time:
            walk.advance(10)
    except BrokenPromise:
        raise
    except IGNORED:
        pass
    return record


def look_below(
    roots: Iterable[State], objective: Objective, path: list[State], value: Any, budget: AuditLimits
) -> None:
    """Search below `roots`, last first and with no bound, for a score that beats `value`, that of `path`."""
    goal, key = budget.problem.goal, budget.problem.key
    stack, reached = [(root, root) for root in roots], dict[Any, Any]()
    while stack and budget.has_time:
        (root, state), score = stack.pop(), None
        with suppress(*IGNORED):
            if key:
                name, worth = key(state), measured(objective.score, objective.name, state)
                if name in reached and not objective.beats(worth, reached[name]):
                    continue
                reached[name] = worth
            if is_solution := goal is None or goal(state):
                score = measured(objective.score, objective.name, state)
            if goal is None or not is_solution:
                stack += [(root, state_of(child)) for child in reversed(budget.moves(state))]
        share = PROMISE_SHARE if getattr(score, "itemsize", 8) < 8 else TIE_SHARE  # float32 rounds more
        is_better = score is not None and objective.clearly_beats(score, value, share)
        if is_better and objective.clearly_beats(
            score, value, share, objective.largest_term([*path, root, state])
        ):
            objective.require_bounded([root, state], score, share)
            raise BrokenPromise(
                f"the search found the value {quoted(value)}, but the solution {quoted(state)} has the value "
                f"{quoted(score)}: the bound must hold at every state, states with one key must have the "
                "same future, and any dominance must hold"
            )
