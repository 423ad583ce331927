"""A* that skips a state if one that it has expanded is at least as good.

`dominance(state)` gives a group and a tuple of resources. A state dominates another of its group if it has
cost no more, and has no more of any resource.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from operator import le
from typing import Any

State = Any
Cost = Any


def a_star_with_dominance(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[tuple[State, Cost]]],
    goal: Callable[[State], object],
    heuristic: Callable[[State], Cost],
    dominance: Callable[[State], tuple[Hashable, tuple[Any, ...]]],
) -> Iterator[tuple[str, State, int, Cost]]:
    """Search until a goal leaves the queue. Each step is (what happens, the state, its depth, its cost)."""
    queue: list[tuple[Cost, Cost, int, Cost, int, State]] = []
    expanded: dict[Hashable, list[tuple[Any, ...]]] = {}  # for each group, its states' costs and resources
    numbers = count()

    def offer(state: State, depth: int, cost: Cost) -> Iterator[tuple[str, State, int, Cost]]:
        if (left := heuristic(state)) < inf:
            heappush(queue, (cost + left, left, next(numbers), cost, depth, state))
            yield "enqueue", state, depth, cost

    for start in starts:
        yield from offer(start, 0, 0)
    while queue:
        _, _, _, cost, depth, state = heappop(queue)
        group, resources = dominance(state)
        if any(all(map(le, other, (cost, *resources))) for other in expanded.get(group, ())):
            yield "dominated", state, depth, cost
            continue
        expanded.setdefault(group, []).append((cost, *resources))
        yield "dequeue", state, depth, cost
        if goal(state):
            yield "solution", state, depth, cost
            return
        for child, price in moves(state):
            yield from offer(child, depth + 1, cost + price)
