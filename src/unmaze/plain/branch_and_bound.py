"""Branch and bound: backtrack, keep the best score so far, and skip each branch that cannot beat it."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

State = Any
Score = Any


def branch_and_bound(
    starts: Iterable[State],
    moves: Callable[[State], Iterable[State]],
    goal: Callable[[State], object] | None,
    score: Callable[[State], Score],
    bound: Callable[[State], Score] | None = None,
    beats: Callable[[Score, Score], bool] = operator.gt,
    is_dominated: Callable[[State], bool] = lambda state: False,
) -> Iterator[tuple[str, State, int]]:
    """Yield steps of (what happens, the state, its depth). The last "record" is the best solution.

    With no goal, every state is a solution, and is expanded too. `is_dominated` says whether a state that was
    visited earlier is at least as good.
    """
    record: Score = None
    path: list[State] = []
    untried = [list(starts)[::-1]]  # for each depth, the states still to visit, the next one last
    while untried[-1] or path:
        if not untried[-1]:
            untried.pop()
            yield "step back", path.pop(), len(path)
            continue
        state, depth, children = untried[-1].pop(), len(path), []
        yield "step in", state, depth
        if bound and record is not None and not beats(bound(state), record):
            yield "pruned", state, depth
        elif is_dominated(state):
            yield "dominated", state, depth
        elif goal is None or goal(state):
            yield "solution", state, depth
            if record is None or beats(score(state), record):
                record = score(state)
                yield "record", state, depth
            children = [] if goal else list(moves(state))
        elif not (children := list(moves(state))):
            yield "dead end", state, depth
        path.append(state)
        untried.append(children[::-1])
