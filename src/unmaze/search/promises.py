"""Checks of what `cheapest` and `best` take on trust: the heuristic, the bound, and that no cost is negative.

The heuristic and the bound are checked at each state of the path found. An *audit* then goes on in the
interpreter, from states that the search passed over, and trusts none of the three. It is short, so it checks
a small problem in full and a large one only in part. A solution that is better than the answer is the proof
of a broken promise. The search never came to the audit's states, so what is raised there is ignored.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from heapq import heappop, heappush
from itertools import accumulate, count, islice, pairwise
from time import perf_counter
from typing import Any, NamedTuple

from ..errors import BrokenPromise, Stopped, quoted
from ..graph.best_first import BestFirst
from ..problem import Cost, Move, Problem, State, added, bad_cost, plain_number, starts_of
from ..rounding import LAST_BITS, TIE_SHARE, clearly_exceeds, farthest_tie
from ..runtime.memory import mean_size
from ..runtime.watchdog import Watchdog
from ..tree.backtrack import Tree
from ..tree.best import Objective, Record, measured
from ..tree.ida import Deepening
from .heuristic import Heuristic, require_admissible
from .puzzle import Puzzle
from .routes import Route, cost_of, prices_of, route_of

STATES = 200
"""How many states an audit expands."""
SECONDS = 1.0
MOST_CHILDREN, MOST_BYTES, SLOW_SECONDS = 1000, 1 << 20, 0.001
REVISITS = 20
"""How often, on average, a state may be reached more cheaply. A negative cycle has no end to that."""
REPEATED_NODES, LAST_STATES = 2000, 8
IGNORED = Exception, SystemExit


class Budget:
    """Limits the work of an audit, beyond whose start states may be endless, slow or huge."""

    def __init__(self, problem: Problem, states: int, timeout: float | None) -> None:
        self.problem, self.states = problem, states
        self.seconds = SECONDS if timeout is None else min(SECONDS, timeout)
        self.deadline = perf_counter() + self.seconds

    def run(self, audit: Callable[[], object]) -> None:
        with suppress(Stopped), Watchdog(self.seconds):
            audit()

    @property
    def has_time(self) -> bool:
        return perf_counter() < self.deadline

    def moves(self, state: State) -> Route:
        """The moves from a state, as far as they come before an exception; none once the budget is spent."""
        children, began = list[Any](), perf_counter()
        if self.states > 0:
            self.states -= 1
            with suppress(*IGNORED):
                children.extend(islice(self.problem.moves(state), MOST_CHILDREN))
        if perf_counter() > began + SLOW_SECONDS and mean_size(children[:1] + children[-1:]) > MOST_BYTES:
            self.states = 0
        return route_of(children)


# Costs


def check_cheapest(
    problem: Problem,
    heuristic: Heuristic | None,
    route: Route | None,
    search: BestFirst | Deepening,
    timeout: float | None,
) -> None:
    if heuristic and route:
        require_admissible_along(heuristic, route)
    if not heuristic and isinstance(problem, Puzzle):
        return
    audit = CostAudit(problem, heuristic, cost_of(route) if route else None, len(route or ()))
    if isinstance(search, BestFirst):
        audit.go_on_from(search, timeout)
    else:  # IDA* keeps no frontier, so the audit may also repeat some of what that has done
        repeated = min(search.expanded, STATES + audit.length)
        audit.run(
            [(0, start) for start in starts_of(problem)], lambda state: None, timeout, STATES + repeated
        )


def check_ties(problem: Problem, search: BestFirst, timeout: float | None) -> Cost | None:
    """Check a search for all the cheapest paths, and give their cost."""
    least = min(map(search.cost_of, search.goals), default=None)
    if not isinstance(problem, Puzzle):
        CostAudit(problem, None, least, counts_ties=True).go_on_from(search, timeout)
    return least


class Visit(NamedTuple):
    cost: Cost
    serial: int
    move: Move
    parent: "Visit | None"

    def route(self) -> Route:
        visit, route = self, [self.move]
        while visit.parent:
            route.append((visit := visit.parent).move)
        return route[::-1]


def require_admissible_along(heuristic: Heuristic, route: Route) -> None:
    total, still_to_pay = cost_of(route), accumulate(reversed(prices_of(route)), added, initial=0)
    for move, left in zip(reversed(route), still_to_pay):
        require_admissible(heuristic, move.state, left, total)


class CostAudit(NamedTuple):
    """Looks for a path that is cheaper than the answer, by a label-correcting search."""

    problem: Problem
    heuristic: Heuristic | None
    least: Cost | None
    """The answer, or None if that is that no goal can be reached."""
    length: int = 0
    """The moves that were added up for it."""
    counts_ties: bool = False
    """Whether another path that is only as cheap also makes the answer wrong."""

    def go_on_from(self, search: BestFirst, timeout: float | None) -> None:
        if frontier := search.frontier(STATES):
            # To look a state up is slow in a packed space, and worth it only if the audit can be complete.
            is_quick = search.engine == "python" or len(frontier) < STATES
            self.run(frontier, search.expanded_at if is_quick else lambda state: None, timeout)

    def run(
        self,
        frontier: Iterable[tuple[Cost, State]],
        expanded_at: Callable[[State], Cost | None],
        timeout: float | None,
        states: int = STATES,
    ) -> None:
        """`expanded_at` gives the cost with which the search has expanded a state, if it knows that."""
        budget = Budget(self.problem, states, timeout)

        def audit() -> None:
            for visit in self.goals(frontier, expanded_at, budget):
                if self.beats_answer(visit):
                    raise self.culprit(visit)

        budget.run(audit)

    def goals(
        self,
        frontier: Iterable[tuple[Cost, State]],
        expanded_at: Callable[[State], Cost | None],
        budget: Budget,
    ) -> Iterator[Visit]:
        goal, key, serials = self.problem.goal, self.problem.key or (lambda state: state), count()
        queue = sorted(Visit(cost, next(serials), Move(state), None) for cost, state in frontier)
        reached, moves, visits_left = dict[Any, Cost](), dict[Any, Route](), REVISITS * budget.states
        while queue and visits_left and budget.has_time:
            visit, is_goal = heappop(queue), False
            with suppress(*IGNORED):
                name = key(state := visit.move.state)
                if name in reached and visit.cost >= reached[name]:
                    continue
                reached[name], visits_left = visit.cost, visits_left - 1
                if not (is_goal := bool(goal and goal(state))) and (budget.states or name in moves):
                    if (known := expanded_at(state)) is not None and not self.improves(visit.cost, known):
                        continue
                    for move in moves.get(name) or moves.setdefault(name, budget.moves(state)):
                        with suppress(*IGNORED):
                            if abs(cost := visit.cost + plain_number(move.cost)) < float("inf"):
                                heappush(queue, Visit(cost, next(serials), move, visit))
            if is_goal:
                yield visit

    def improves(self, cost: Cost, known: Cost) -> bool:
        return bool(cost <= farthest_tie(known, 1) if self.counts_ties else cost < farthest_tie(known, -1))

    def beats_answer(self, goal: Visit) -> bool:
        if self.least is None:
            return True
        if self.counts_ties:  # the search has counted all that need no negative cost
            return self.improves(goal.cost, self.least) and any(move.cost < 0 for move in goal.route())
        return bool(clearly_exceeds(self.least, goal.cost, max(TIE_SHARE, self.length * LAST_BITS)))

    def culprit(self, goal: Visit) -> BrokenPromise:
        route = goal.route()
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
            f"{quoted(goal.cost)}: the heuristic must never overestimate, and states with one key must have "
            "the same future"
        )


# Bounds


def audit_bound(record: Record, route: Route, max_depth: int | None, timeout: float | None) -> None:
    """Look below pruned states for a solution that beats the record.

    Only the interpreter notes what it prunes. After any other search it repeats the first nodes to learn
    that, and also looks below the last states of the route.
    """
    problem, objective, pruned = record.problem, record.objective, record.pruned
    assert record.incumbent
    value, budget = record.incumbent.value, Budget(problem, STATES, timeout)

    def audit() -> None:
        if record.is_interpreted:
            look_below(pruned, objective, value, budget)
        else:
            look_below(pruned_at_first(problem, objective, max_depth, budget), objective, value, budget)
            budget.states = STATES
            look_below([move.state for move in route[-LAST_STATES:]], objective, value, budget)

    if pruned or not record.is_interpreted:
        budget.run(audit)


def pruned_at_first(
    problem: Problem, objective: Objective, max_depth: int | None, budget: Budget
) -> Iterable[State]:
    tree, record = Tree.of(problem, "count", max_depth, objective), Record(problem, objective)
    walk = tree.walk(tree.whole)
    walk.findings = record
    try:
        while not walk.done and walk.nodes < REPEATED_NODES and budget.has_time:
            walk.advance(10)
    except BrokenPromise:
        raise
    except IGNORED:
        pass
    return record.pruned


def look_below(roots: Iterable[State], objective: Objective, value: Any, budget: Budget) -> None:
    """Backtrack without the bound, from the last of the roots to the first."""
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
                stack += [(root, move.state) for move in reversed(budget.moves(state))]
        if score is not None and objective.clearly_beats(score, value, TIE_SHARE):
            objective.require_bounded([root, state], score, TIE_SHARE)
            raise BrokenPromise(
                f"the search found the value {quoted(value)}, but the solution {quoted(state)} has the value "
                f"{quoted(score)}: the bound must hold at every state, and states with one key must have the "
                "same future"
            )
