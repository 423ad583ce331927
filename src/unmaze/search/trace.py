"""`trace`: the textbook algorithms of `plain`, with the limits and the checks of the other verbs.

A tracer hands its algorithm a `moves` of its own, and reads the steps that come back. From those it knows
how far the search has come, and it leaves out the steps that `max_depth` cuts.
"""

import sys
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from ..errors import Limit
from ..graph.interpreted import children_of
from ..model.heuristic import Heuristic, lower_bound, require_admissible
from ..plain.a_star import a_star
from ..plain.backtracking import backtracking
from ..plain.breadth_first import breadth_first
from ..plain.dijkstra import dijkstra
from ..problem import Cost, Problem, State, added, plain_number, remembered, starts_of, state_of
from ..results import CostEvent, Event
from ..rounding import farthest_tie
from ..runtime.loop import Run
from ..runtime.memory import Gauge, all_children, mean_size
from ..runtime.options import Options
from ..runtime.search import Stepwise
from ..runtime.tree import branches_cut
from ..runtime.watchdog import Watchdog
from ..tree.backtrack import CYCLE_DEPTH, endless_path
from .labels import Labels

SEARCHES = "backtrack", "bfs", "cheapest", "best", "best-first", "beam"
LEVEL_BYTES, STATE_BYTES = 200, 600
"""Bytes of overhead for each depth in backtracking, and for each state in a search with a queue."""


class Tracer(Stepwise):
    """A search that advances by one event, so that nothing happens before the caller asks for it."""

    stride = 0

    def __init__(self, problem: Problem, max_depth: int | None) -> None:
        super().__init__()
        self.problem, self.max_depth = problem, max_depth
        self.event: Event | None = None
        self.labels = Labels()

    @abstractmethod
    def events(self) -> Iterator[Event]: ...

    def run(self) -> Iterator[None]:
        for event in self.events():
            self.event = self.labels.attached(event)
            yield
        self.event = None

    def offered(self, state: State, by_cost: bool = False) -> Iterator[Any]:
        """The moves from the state of the latest event, with their labels noted."""
        assert self.event
        return self.labels.noted(self.problem.moves(state), self.event.depth + 1, by_cost)

    def children(self, state: State) -> list[State]:
        return [*map(state_of, all_children(self.offered(state), self.notes))]


def events(tracer: Tracer, options: Options) -> Iterator[Event]:
    watchdog = Watchdog(options.timeout)
    options = replace(options, engine="python", progress=options.progress or False, watchdog=watchdog)
    run = Run(options, lambda native, before: tracer)
    with watchdog:
        while not tracer.done:
            run.step()
            run.progress.close()
            if tracer.event:
                yield tracer.event


def up_to(solutions: int | None, steps: Iterator[Event]) -> Iterator[Event]:
    found = 0
    while found != solutions and (event := next(steps, None)):
        found += event.kind == "solution"
        yield event


class BacktrackTracer(Tracer):
    """Traces backtracking."""

    def __init__(self, problem: Problem, max_depth: int | None) -> None:
        super().__init__(problem, max_depth)
        self.found = 0
        self.is_cut = self.was_cut = False
        """Whether `max_depth` has cut the children of the current state, and of any state so far."""

    def moves(self, state: State) -> list[State]:
        assert self.event
        children, depth = self.children(state), self.event.depth
        if children and self.max_depth is None and depth + 1 == CYCLE_DEPTH:
            raise endless_path()
        self.is_cut = bool(children) and depth == self.max_depth
        self.was_cut |= self.is_cut
        return [] if self.is_cut else children

    def events(self) -> Iterator[Event]:
        assert self.problem.goal
        for event in map(Event._make, backtracking(starts_of(self.problem), self.moves, self.problem.goal)):
            self.nodes += event.kind == "step in"
            self.found += event.kind == "solution"
            if not (event.kind == "dead end" and self.is_cut):
                yield event
        if self.was_cut:
            raise branches_cut()

    def figures(self) -> dict[str, Any]:
        return {"found": self.found}

    def memory(self) -> int:
        return self.event.depth * (LEVEL_BYTES + 2 * mean_size([self.event.state])) if self.event else 0


class QueueTracer(Tracer):
    """Traces a search that remembers its states."""

    def __init__(self, problem: Problem, max_depth: int | None) -> None:
        super().__init__(problem, max_depth)
        self.goal = problem.goal or (lambda state: False)
        self.numbers: dict[Any, int] = {}
        """The number of each key, in the order that the keys were met."""
        self.number, self.gauge = 0, Gauge()
        """`number` is the number of the last state that was offered."""

    def key(self, state: State) -> int:
        name = remembered(self.problem.key(state) if self.problem.key else state)
        self.number = self.numbers.setdefault(name, len(self.numbers))
        return self.number

    def memory(self) -> int:
        keys = self.gauge.read(len(self.numbers), reversed(self.numbers))
        return keys + len(self.numbers) * STATE_BYTES + sys.getsizeof(self.numbers)


class BreadthTracer(QueueTracer):
    """Traces breadth-first search.

    `shortest` tests a whole layer before it expands any of it. Given that search's `last_layer`, the
    trace does the same work, and so calls `moves` on no state that the search did not.
    """

    def __init__(self, problem: Problem, max_depth: int | None, last_layer: int | None = None) -> None:
        super().__init__(problem, max_depth)
        self.last_layer, self.layers = last_layer, [len({*map(self.key, starts_of(problem))})]

    def moves(self, state: State) -> list[State]:
        assert self.event
        return [] if self.event.depth == self.last_layer else self.children(state)

    def events(self) -> Iterator[Event]:
        deepest = inf if self.max_depth is None else self.max_depth
        steps = breadth_first(starts_of(self.problem), self.moves, self.goal, self.key)
        for event in map(Event._make, steps):
            if event.depth > deepest and event.kind == "dequeue":
                raise Limit("max_depth", f"there are states deeper than {self.max_depth}")
            if event.depth > deepest and self.number >= self.nodes:
                continue
            if event.kind == "dequeue" and event.depth == len(self.layers):
                self.layers.append(self.nodes - sum(self.layers))
            self.nodes += event.kind == "enqueue"
            yield event

    def figures(self) -> dict[str, Any]:
        return {"layers": self.layers.copy()}


class CheapestTracer(QueueTracer):
    """Traces Dijkstra's algorithm; or with a heuristic, A*."""

    def __init__(self, problem: Problem, max_depth: int | None, heuristic: Heuristic | None = None) -> None:
        super().__init__(problem, max_depth)
        self.heuristic = heuristic
        self.paid: Cost = 0
        self.left: Cost = 0
        """`paid` is the cost of the path that is being offered, and `left` the heuristic at its end."""
        self.unrounded: float | None = None
        self.least: Cost = 0
        """A lower bound on the cost of the answer."""

    def moves(self, state: State) -> Iterator[tuple[State, Cost]]:
        assert self.event
        paid = self.event.cost
        for child, price in children_of(partial(self.offered, by_cost=True), state, True, self.notes):
            self.paid = added(paid, price)
            yield child, price

    def estimate(self, state: State) -> Cost:
        assert self.heuristic
        given = plain_number(self.heuristic(state))
        self.left = lower_bound(given, state, self.paid)
        is_rounded = isinstance(given, float) and isinstance(self.left, int) and 0 <= self.left < given
        self.unrounded = given if is_rounded else None
        return inf if self.left < 0 else self.left

    def events(self) -> Iterator[Event]:
        search = partial(a_star, heuristic=self.estimate) if self.heuristic else partial(dijkstra)
        steps: Any = search(starts_of(self.problem), self.moves, self.goal, key=self.key, is_less=is_less)
        queued: dict[int, CostEvent] = {}
        for kind, state, depth, cost in steps:
            event, self.nodes = CostEvent(kind, state, depth), len(self.numbers)
            if kind in ("enqueue", "already seen"):
                left = self.left if kind == "enqueue" else 0
                event._entry = cost + left, left, self.number
                if kind == "enqueue":
                    event._unrounded, queued[self.number] = self.unrounded, event
            else:
                joined = queued[self.key(state)]
                event._entry, event._unrounded = joined._entry, joined._unrounded
                self.least = event._entry[0]
            if kind == "dequeue" and self.max_depth is not None and depth > self.max_depth:
                raise Limit(
                    "max_depth", f"there are states as cheap as any answer, and deeper than {self.max_depth}"
                )
            if kind == "solution" and self.heuristic:
                require_admissible(self.heuristic, state, 0, cost)
            event.cost = cost
            yield event

    def figures(self) -> dict[str, Any]:
        return {"cost": self.least}


def is_less(cost: Cost, other: Cost) -> bool:
    """Whether one cost is less than another by more than rounding."""
    return bool(farthest_tie(cost, 1) < other)
