"""Complete anytime beam search (Zhang, 1998): breadth-first search that keeps only the best of each layer.

A narrow beam finds a solution soon. The search is repeated with twice the width, until no state is dropped
for lack of room. The last "record" is then a cheapest solution, if the heuristic never overestimates.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from math import inf
from operator import le
from typing import Any

State = Any
Cost = Any


def beam_search(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[tuple[State, Cost]]],
    goal: Callable[[State], object],
    heuristic: Callable[[State], Cost],
    dominance: Callable[[State], tuple[Hashable, tuple[Any, ...]]] = lambda state: (state, ()),
) -> Iterator[tuple[str, State, int, Cost]]:
    """Yield steps of (what happens, the state, its depth, its cost). A state always dominates its equal."""
    roots, record, width, has_dropped = [(start, 0) for start in starts], inf, 1, True
    while has_dropped:
        kept: dict[Hashable, list[tuple[Any, ...]]] = {}  # for each group, its states' costs and resources
        layer, depth, has_dropped = roots, 0, False
        while layer:
            children, room = [], width
            for state, cost in sorted(layer, key=lambda node: node[1] + heuristic(node[0])):
                group, resources = dominance(state)
                if cost + heuristic(state) >= record:
                    yield "pruned", state, depth, cost
                elif any(all(map(le, other, (cost, *resources))) for other in kept.get(group, ())):
                    yield "dominated", state, depth, cost
                elif not room:
                    has_dropped = True
                    yield "dropped", state, depth, cost
                elif goal(state):
                    record = cost
                    yield "record", state, depth, cost
                else:
                    room -= 1
                    kept.setdefault(group, []).append((cost, *resources))
                    yield "expand", state, depth, cost
                    children += [(child, cost + price) for child, price in moves(state)]
            layer, depth = children, depth + 1
        width *= 2
