"""Backtracking: follow one path as far as it goes, then step back and try the next choice."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

State = Any


def backtracking(
    starts: Iterable[State], moves: Callable[[State], Iterable[State]], goal: Callable[[State], object]
) -> Iterator[tuple[str, State, int]]:
    """Visit every path from a start, depth first. Each step is (what happens, the state, its depth)."""
    path: list[State] = []
    untried = [list(starts)[::-1]]  # for each depth, the states still to visit, the next one last
    while untried[-1] or path:
        if not untried[-1]:
            untried.pop()
            yield "step back", path.pop(), len(path)
            continue
        state, depth, children = untried[-1].pop(), len(path), []
        yield "step in", state, depth
        if goal(state):
            yield "solution", state, depth
        elif not (children := list(moves(state))):
            yield "dead end", state, depth
        path.append(state)
        untried.append(children[::-1])
