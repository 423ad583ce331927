"""Breadth-first search: take states in the order that they were found, so the first goal is a nearest one."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

State = Any


def breadth_first(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[State]],
    goal: Callable[[State], object],
    key: Callable[[State], Hashable] = lambda state: state,
) -> Iterator[tuple[str, State, int]]:
    """Search until a goal leaves the queue. Each step is (what happens, the state, its depth)."""
    queue: deque[tuple[State, int]] = deque()
    seen: set[Hashable] = set()

    def offer(state: State, depth: int) -> tuple[str, State, int]:
        if (name := key(state)) in seen:
            return "already seen", state, depth
        seen.add(name)
        queue.append((state, depth))
        return "enqueue", state, depth

    for start in starts:
        yield offer(start, 0)
    while queue:
        state, depth = queue.popleft()
        yield "dequeue", state, depth
        if goal(state):
            yield "solution", state, depth
            return
        for child in moves(state):
            yield offer(child, depth + 1)
