"""Dijkstra's algorithm: always take the state that is cheapest to reach, so the first goal is cheapest."""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush
from typing import Any

State = Any
Cost = Any


def dijkstra(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[tuple[State, Cost]]],
    goal: Callable[[State], object],
    key: Callable[[State], Hashable] = lambda state: state,
    is_less: Callable[[Cost, Cost], bool] = operator.lt,
) -> Iterator[tuple[str, State, int, Cost]]:
    """Search until a goal leaves the queue. Each step is (what happens, the state, its depth, its cost)."""
    queue: list[tuple[Cost, int, int, State]] = []
    numbers: dict[Hashable, int] = {}  # of equally cheap states, the one that was met first goes first
    least: dict[int, Cost] = {}

    def offer(state: State, depth: int, cost: Cost) -> tuple[str, State, int, Cost]:
        number = numbers.setdefault(key(state), len(numbers))
        if number in least and not is_less(cost, least[number]):
            return "already seen", state, depth, cost
        least[number] = cost
        heappush(queue, (cost, number, depth, state))
        return "enqueue", state, depth, cost

    for start in starts:
        yield offer(start, 0, 0)
    while queue:
        cost, number, depth, state = heappop(queue)
        if cost > least[number]:
            continue  # a cheaper way to it was found later
        yield "dequeue", state, depth, cost
        if goal(state):
            yield "solution", state, depth, cost
            return
        for child, price in moves(state):
            yield offer(child, depth + 1, cost + price)
