"""Checks a `dominance`, by a short search without it. `promises.py` describes audits in general.

This audit trusts the heuristic or the bound, which have their own. So if it beats the answer, the dominance
is at fault.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from heapq import heappop, heappush
from itertools import accumulate, count
from math import inf
from operator import le
from typing import Any, NamedTuple

from ..errors import BrokenPromise, quoted
from ..graph.anytime.criteria import Criterion
from ..graph.anytime.interpreted import InterpretedRegistry
from ..graph.anytime.registry import RegistrySearch
from ..model.routes import Route, prices_of
from ..problem import Cost, Move, Problem, State, added, price_of, starts_of, state_of
from ..rounding import PROMISE_SHARE, TIE_SHARE, clearly_exceeds, farthest_tie
from ..runtime.options import Options
from ..runtime.search import Search
from .promises import IGNORED, LAST_STATES, LEAST_SECONDS, STATES, AuditLimits, seconds_to_audit

WHOLE_NODES, WHOLE_STATES = 5000, 1000
"""After a search of at most so many nodes, the audit begins at the starts, and expands so many states."""
CHILDREN_EACH = 20
"""The audit assesses at most this many children for each state that it may expand."""


class Visit(NamedTuple):
    """A state that the audit has reached. Visits sort by their first two fields."""

    estimate: Cost
    serial: int
    state: State
    cost: Cost
    parent: "Visit | None"

    def upwards(self) -> Iterator["Visit"]:
        visit: Visit | None = self
        while visit:
            yield visit
            visit = visit.parent


def dominated_in(search: Search | None) -> list[tuple[Cost, State]]:
    """The last states that a search has dropped as dominated, with their costs, if it has kept any."""
    if isinstance(search, RegistrySearch) and isinstance(search.registry, InterpretedRegistry):
        return [(node.cost, node.state) for node, _ in search.registry.dominated]
    return []


def audit_dominance(
    problem: Problem,
    criterion: Criterion,
    route: Route | None,
    dominated: list[tuple[Cost, State]],
    options: Options,
) -> None:
    """Look for a solution that beats `route`: from the starts, the route's end, and the dominated states."""
    if not (criterion.dominance and (seconds := seconds_to_audit(options))):
        return
    assert options.watchdog.run
    is_small = options.watchdog.run.effort()["nodes"] <= WHOLE_NODES
    budget = AuditLimits(problem, 0, inf if is_small else min(seconds, LEAST_SECONDS), options)
    audit = DominanceAudit(criterion, route or [], budget)
    budget.run(lambda: audit.run(is_small, dominated))
    if audit.better:
        raise BrokenPromise(audit.message())


class DominanceAudit:
    """A best-first search for a solution that beats the answer, and then for the pair that is to blame."""

    def __init__(self, criterion: Criterion, route: Route, budget: AuditLimits) -> None:
        self.criterion, self.problem, self.budget = criterion, budget.problem, budget
        paid = accumulate(prices_of(route), added, initial=0) if criterion.has_prices else [0] * len(route)
        self.route = [(cost, move.state) for cost, move in zip(paid, route)]
        self.starts = [(0, start) for start in starts_of(self.problem)]
        self.least = self.cost_of_solution(*self.route[-1]) if route else None
        self.serials, self.seen = count(), list[Visit]()
        self.better: Visit | None = None
        self.pair: tuple[State, State] | None = None
        """A state on the way to the `better` solution, and one that dominates it."""

    def run(self, is_small: bool, dominated: list[tuple[Cost, State]]) -> None:
        self.better = (
            self.search(self.starts, WHOLE_STATES * is_small)
            or self.search(self.route[-LAST_STATES:], STATES)
            or self.search(dominated, STATES)
        )
        if self.better:
            self.blame(self.better)

    def cost_of_solution(self, cost: Cost, state: State) -> Cost:
        return self.criterion.to_cost(self.criterion.value(state, cost))

    def search(self, roots: Iterable[tuple[Cost, State]], states: int, prunes: bool = True) -> Visit | None:
        """A solution below these states that beats the answer. If it does not prune, it only sees states."""
        budget, goal, queue, reached = self.budget, self.problem.goal, list[Visit](), dict[Any, Cost]()
        budget.states, last = states, len(self.seen) + CHILDREN_EACH * states

        def offer(paid: Cost, state: State, parent: Visit | None) -> None:
            is_open, cost, estimate, _ = self.criterion.assess(state, paid)
            self.seen.append(visit := Visit(estimate, next(self.serials), state, cost, parent))
            if is_open and (not prunes or self.least is None or estimate < self.least):
                heappush(queue, visit)

        for paid, state in roots if states else ():
            with suppress(*IGNORED):
                offer(paid, state, None)
        while queue and budget.has_time:
            visit = heappop(queue)
            with suppress(*IGNORED):
                if not self.is_new(visit, reached):
                    continue
                if (is_solution := goal is None or goal(visit.state)) and prunes and self.beats_answer(visit):
                    return visit
                if (goal is None or not is_solution) and len(self.seen) < last:
                    for child in budget.moves(visit.state):
                        with suppress(*IGNORED):
                            if (price := self.price(visit.state, child)) is not None:
                                offer(visit.cost + price, state_of(child), visit)
        return None

    def price(self, state: State, child: Any) -> Cost:
        if not self.criterion.has_prices:
            return 0
        return price_of(state, child) if type(child) is Move else 1

    def is_new(self, visit: Visit, reached: dict[Any, Cost]) -> bool:
        with suppress(TypeError):  # with dominance, a state need not be hashable
            name = self.problem.key(visit.state) if self.problem.key else visit.state
            if name in reached and reached[name] <= visit.cost:
                return False
            reached[name] = visit.cost
        return True

    def beats_answer(self, solution: Visit) -> bool:
        """Whether a solution is better by more than rounding could explain, on its path or the answer's."""
        if self.least is None:
            return True
        value = self.criterion.value(solution.state, solution.cost)
        if not (cost := self.criterion.to_cost(value)) < self.least:
            return False
        terms = [visit.cost for visit in solution.upwards()]
        terms += [self.criterion.assess(state, paid)[1] for paid, state in self.route]
        size = max((abs(term) for term in terms if abs(term) < inf), default=0)
        is_single = getattr(value, "itemsize", 8) < 8
        share = PROMISE_SHARE if is_single else TIE_SHARE * len(terms)
        return bool(clearly_exceeds(self.least, cost, share, size))

    def blame(self, better: Visit) -> None:
        """Find a state that dominates one on the way to `better`; if possible, one that cannot match it."""
        self.search(self.route, STATES, prunes=False)
        self.search(self.starts, WHOLE_STATES, prunes=False)
        groups: dict[Any, list[tuple[Visit, Any]]] = {}
        dominance = self.criterion.dominance
        assert dominance
        for visit in self.seen:
            with suppress(*IGNORED):
                group, resources = dominance(visit.state)
                groups.setdefault(group, []).append((visit, resources))
        for lost in better.upwards():
            with suppress(*IGNORED):
                group, resources = dominance(lost.state)
                for other, theirs in groups.get(group, ()):
                    is_no_worse = other.cost <= farthest_tie(lost.cost, 1) and all(map(le, theirs, resources))
                    if is_no_worse and quoted(other.state) != quoted(lost.state) and self.budget.has_time:
                        self.pair = self.pair or (lost.state, other.state)
                        if not self.search([(other.cost, other.state)], STATES):
                            self.pair = lost.state, other.state
                            return

    def message(self) -> str:
        assert self.better
        noun, to_value = "cost" if self.criterion.has_prices else "value", self.criterion.to_cost
        found = "no solution" if self.least is None else f"the {noun} {quoted(to_value(self.least))}"
        value = self.criterion.value(self.better.state, self.better.cost)
        lost = ""
        if self.pair:
            lost = ". The way to it leads through {}, which {} dominates".format(*map(quoted, self.pair))
        return (
            f"the dominance is wrong: the search found {found}, but the solution {quoted(self.better.state)} "
            f"has the {noun} {quoted(value)}{lost}. A state may dominate another only if it leads to a "
            "solution that is at least as good, in no more moves"
        )
