"""Complete anytime beam search (Zhang, 1998): breadth-first search that keeps only the best of each layer.

A narrow beam finds a solution soon. The search is repeated with twice the width, until no state is dropped
for lack of room. The last "record" is then a cheapest solution, if the heuristic never overestimates.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

State = Any
Cost = Any


def beam_search(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[tuple[State, Cost]]],
    goal: Callable[[State], object] | None,
    heuristic: Callable[[State], Cost],
    dominance: Callable[[State], tuple[Hashable, tuple[Any, ...]]] = lambda state: (state, ()),
    score: Callable[[State], Cost] = lambda state: 0,
    rank: Callable[[State], Any] = lambda state: 0,
    is_less: Callable[[Cost, Cost], bool] = operator.lt,
) -> Iterator[tuple[str, State, int, Cost]]:
    """Yield steps of (what happens, the state, its depth, its cost). A state always dominates its equal.

    A solution's `score` is added to the cost of its path, and `rank` orders the states of equal estimates.
    With no goal, every state is a solution, and is expanded too.
    """
    roots, record, width = [(start, 0) for start in starts], None, 1
    has_dropped = bool(roots)
    while has_dropped:
        kept: dict[Hashable, list[tuple[Any, ...]]] = {}  # for each group, its states' costs and resources
        layer, depth, has_dropped = roots, 0, False
        yield "new pass", roots[0][0], 0, 0
        while layer:
            children, room = [], width
            for state, cost in sorted(layer, key=lambda node: (node[1] + heuristic(node[0]), rank(node[0]))):
                group, resources = dominance(state)
                if record is not None and not is_less(cost + heuristic(state), record):
                    yield "pruned", state, depth, cost
                elif any(all(map(operator.le, other, (cost, *resources))) for other in kept.get(group, ())):
                    yield "dominated", state, depth, cost
                elif not room:
                    has_dropped = True
                    yield "dropped", state, depth, cost
                else:
                    if goal is None or goal(state):
                        yield "solution", state, depth, cost
                        if record is None or is_less(cost + score(state), record):
                            record = cost + score(state)
                            yield "record", state, depth, cost
                        if goal:
                            continue
                    room -= 1
                    kept.setdefault(group, []).append((cost, *resources))
                    yield "kept", state, depth, cost
                    children += [(child, cost + price) for child, price in moves(state)]
            layer, depth = children, depth + 1
        width *= 2
