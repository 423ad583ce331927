"""Backtracking, breadth-first search and the search by cost, step by step."""

import sys
from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import heappop, heappush
from itertools import islice
from typing import Any

from ..errors import Limit
from ..graph.plain import PlainSpace, children_of
from ..problem import Cost, Problem, State, added, starts_of, state_of
from ..results import Event, Kind
from ..rounding import farthest_tie
from ..runtime.loop import Run
from ..runtime.memory import all_children, mean_size
from ..runtime.options import Options
from ..runtime.search import Stepwise
from ..runtime.watchdog import Watchdog
from ..tree.backtrack import CYCLE_DEPTH, endless_path
from .heuristic import Heuristic, require_admissible, still_to_pay

EXHAUSTED = object()


class Tracer(Stepwise):
    """Advances by one event, so that nothing happens before the caller asks for it."""

    stride = 0

    def __init__(self, problem: Problem, max_depth: int | None) -> None:
        super().__init__()
        self.problem, self.max_depth = problem, max_depth
        self.event: Event | None = None

    @abstractmethod
    def events(self) -> Iterator[Event]: ...

    def run(self) -> Iterator[None]:
        for event in self.events():
            self.event = event
            yield
        self.event = None


def events(tracer: Tracer, options: Options) -> Iterator[Event]:
    changes = {
        "engine": "python",
        "progress": options.progress or False,
        "watchdog": Watchdog(options.timeout),
    }
    run = Run(replace(options, **changes), lambda native, before: tracer)  # type: ignore[arg-type]
    with run.options.watchdog:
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
    """Every node is stepped into, may prove a solution or a dead end, and is stepped back from."""

    found = 0

    def events(self) -> Iterator[Event]:
        moves, goal = self.problem.moves, self.problem.goal
        assert goal is not None
        path: list[State] = []
        untried = [iter(starts_of(self.problem))]
        cut = False
        while (state := next(untried[-1], EXHAUSTED)) is not EXHAUSTED or path:
            if state is EXHAUSTED:
                untried.pop()
                yield Event("step back", path.pop(), len(path))
                continue
            depth, children = len(path), []
            self.nodes += 1
            yield Event("step in", state, depth)
            if goal(state):
                self.found += 1
                yield Event("solution", state, depth)
            elif not (children := all_children(moves(state), self.notes)):
                yield Event("dead end", state, depth)
            elif depth == self.max_depth:
                cut, children = True, []
            elif self.max_depth is None and depth + 1 == CYCLE_DEPTH:
                raise endless_path()
            path.append(state)
            untried.append(map(state_of, children))
        if cut:
            raise Limit("max_depth", "deeper branches were cut, and may hold solutions")

    def figures(self) -> dict[str, Any]:
        return {"found": self.found}

    def memory(self) -> int:
        return self.event.depth * (200 + 2 * mean_size([self.event.state])) if self.event else 0


class BreadthTracer(Tracer):
    """Every state is queued, and taken in turn; the first goal taken ends the trace.

    `shortest` tests a whole layer before it expands any of it. Given that search's `last_layer`, the
    trace does the same work, and so calls `moves` on no state that the search did not.
    """

    def __init__(self, problem: Problem, max_depth: int | None, last_layer: int | None = None) -> None:
        super().__init__(problem, max_depth)
        self.last_layer, self.is_cut = last_layer, False
        self.seen: set[Any] = set()
        self.queue: deque[tuple[State, int]] = deque()
        self.layers = [len({*map(PlainSpace(problem).key_of, starts_of(problem))})]

    def events(self) -> Iterator[Event]:
        moves, goal, queue = self.problem.moves, self.problem.goal, self.queue
        yield from self.offer(starts_of(self.problem), 0)
        while queue:
            if queue[0][1] == len(self.layers):
                self.layers.append(len(queue))
            state, depth = queue.popleft()
            yield Event("dequeue", state, depth)
            if goal and goal(state):
                yield Event("solution", state, depth)
                return
            if depth != self.last_layer:
                yield from self.offer(map(state_of, moves(state)), depth + 1)
        if self.is_cut:
            raise Limit("max_depth", f"there are states deeper than {self.max_depth}")

    def offer(self, states: Iterable[State], depth: int) -> Iterator[Event]:
        key = self.problem.key
        for state in states:
            name = key(state) if key else state
            if name in self.seen:
                yield Event("already seen", state, depth)
            elif depth - 1 == self.max_depth:
                self.is_cut = True
            else:
                self.seen.add(name)
                self.nodes += 1
                self.queue.append((state, depth))
                yield Event("enqueue", state, depth)

    def figures(self) -> dict[str, Any]:
        return {"layers": self.layers.copy()}

    def memory(self) -> int:
        return len(self.seen) * mean_size([*islice(self.seen, 8)]) + 2 * sys.getsizeof(self.seen)


class CostEvent(Event):
    """A step of the search by cost. As a tuple it is any other event's three items."""

    cost: Cost = 0
    """Of the way by which the state is reached."""
    _entry: tuple[Cost, Cost, int]
    """Its place in the queue: the cost with the heuristic, the heuristic, and the state's number."""

    def __repr__(self) -> str:
        return f"{Event._make(self)!r}"[:-1] + f", cost={self.cost!r})"

    def at(self, kind: Kind) -> "CostEvent":
        event = CostEvent(kind, self.state, self.depth)
        vars(event).update(vars(self))
        return event


class CheapestTracer(Tracer):
    """Dijkstra's algorithm, or A*, in the order of `cheapest`. A cheaper way queues a state again."""

    def __init__(self, problem: Problem, max_depth: int | None, heuristic: Heuristic | None = None) -> None:
        super().__init__(problem, max_depth)
        self.heuristic, self.key_of = heuristic, PlainSpace(problem).key_of
        self.numbers: dict[Any, int] = {}
        self.cheapest: dict[int, CostEvent] = {}
        """For each state's number, the best way to it so far."""
        self.queue: list[tuple[Cost, Cost, int]] = []
        self.least: Cost = 0

    def events(self) -> Iterator[Event]:
        moves, goal = self.problem.moves, self.problem.goal
        for start in starts_of(self.problem):
            yield from self.offer(start, 0, 0)
        while self.queue:
            entry = heappop(self.queue)
            if (taken := self.cheapest[entry[2]])._entry is not entry:
                continue
            self.least = entry[0]
            if self.max_depth is not None and taken.depth > self.max_depth:
                raise Limit(
                    "max_depth", f"there are states as cheap as any answer, and deeper than {self.max_depth}"
                )
            yield taken.at("dequeue")
            if goal and goal(taken.state):
                if self.heuristic:
                    require_admissible(self.heuristic, taken.state, 0, taken.cost)
                yield taken.at("solution")
                return
            for child, price in children_of(moves, taken.state, True, self.notes):
                yield from self.offer(child, taken.depth + 1, added(taken.cost, price))

    def offer(self, state: State, depth: int, cost: Cost) -> Iterator[Event]:
        number = self.numbers.setdefault(self.key_of(state), len(self.numbers))
        self.nodes = len(self.numbers)
        is_cheaper = number not in self.cheapest or farthest_tie(cost, 1) < self.cheapest[number].cost
        left = still_to_pay(self.heuristic, state, cost) if self.heuristic and is_cheaper else 0
        if left >= 0:
            event = CostEvent("enqueue" if is_cheaper else "already seen", state, depth)
            event.cost, event._entry = cost, (cost + left, left, number)
            if is_cheaper:
                self.cheapest[number] = event
                heappush(self.queue, event._entry)
            yield event

    def figures(self) -> dict[str, Any]:
        return {"cost": self.least}

    def memory(self) -> int:
        return len(self.numbers) * (600 + mean_size([*islice(self.numbers, 8)]))
