"""Best-first branch and bound: always expand the state with the least bound, to minimize a score.

`dominance(state)` gives a group and a tuple of resources. A state dominates another of its group if its score
is no greater, and it has no more of any resource.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any

State = Any
Score = Any


def best_first(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[State]],
    goal: Callable[[State], object] | None,
    score: Callable[[State], Score],
    bound: Callable[[State], Score],
    dominance: Callable[[State], tuple[Hashable, tuple[Any, ...]]],
    rank: Callable[[State], Any] = lambda state: 0,
    is_less: Callable[[Score, Score], bool] = operator.lt,
) -> Iterator[tuple[str, State, int]]:
    """Yield steps of (what happens, the state, its depth). The last "record" is the best solution.

    `rank` orders the states of equal bounds. With no goal, every state is a solution, and is expanded too.
    """
    queue: list[tuple[Score, Any, int, int, State]] = []
    expanded: dict[Hashable, list[tuple[Any, ...]]] = {}  # for each group, its states' scores and resources
    numbers, record = count(), None

    def offer(states: Iterable[State], depth: int) -> Iterator[tuple[str, State, int]]:
        for state in states:
            heappush(queue, (bound(state), rank(state), next(numbers), depth, state))
            yield "enqueue", state, depth

    yield from offer(starts, 0)
    while queue:
        least, _, _, depth, state = heappop(queue)
        if record is not None and not is_less(least, record):
            yield "pruned", state, depth
            continue
        group, resources = dominance(state)
        if any(all(map(operator.le, other, (score(state), *resources))) for other in expanded.get(group, ())):
            yield "dominated", state, depth
            continue
        expanded.setdefault(group, []).append((score(state), *resources))
        yield "dequeue", state, depth
        if goal is None or goal(state):
            yield "solution", state, depth
            if record is None or is_less(score(state), record):
                record = score(state)
                yield "record", state, depth
            if goal:
                continue
        yield from offer(moves(state), depth + 1)
