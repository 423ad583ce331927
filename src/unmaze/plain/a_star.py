"""A*: Dijkstra's algorithm, in the order of the cost so far plus a heuristic for the cost still to pay.

The first goal is a cheapest one if the heuristic never overestimates.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush
from math import inf
from typing import Any

State = Any
Cost = Any


def a_star(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[tuple[State, Cost]]],
    goal: Callable[[State], object],
    heuristic: Callable[[State], Cost],
    key: Callable[[State], Hashable] = lambda state: state,
    is_less: Callable[[Cost, Cost], bool] = operator.lt,
) -> Iterator[tuple[str, State, int, Cost]]:
    """Search until a goal leaves the queue. Each step is (what happens, the state, its depth, its cost)."""
    queue: list[tuple[Cost, Cost, int, Cost, int, State]] = []
    numbers: dict[Hashable, int] = {}
    least: dict[int, Cost] = {}

    def offer(state: State, depth: int, cost: Cost) -> Iterator[tuple[str, State, int, Cost]]:
        number = numbers.setdefault(key(state), len(numbers))
        if number in least and not is_less(cost, least[number]):
            yield "already seen", state, depth, cost
        elif (left := heuristic(state)) < inf:
            least[number] = cost
            # Of states with equal `cost + left`, the one that seems nearest to a goal goes first.
            heappush(queue, (cost + left, left, number, cost, depth, state))
            yield "enqueue", state, depth, cost

    for start in starts:
        yield from offer(start, 0, 0)
    while queue:
        _, _, number, cost, depth, state = heappop(queue)
        if cost > least[number]:
            continue  # a cheaper way to it was found later
        yield "dequeue", state, depth, cost
        if goal(state):
            yield "solution", state, depth, cost
            return
        for child, price in moves(state):
            yield from offer(child, depth + 1, cost + price)
