"""A problem: where to start, what can follow a state, and when to stop."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias

from .errors import InputError, quoted

State: TypeAlias = Any


class Problem:
    """A search problem, in plain Python.

    `moves(state)` yields or returns the next states, and `goal(state)` says whether a state is a
    solution. `key(state)` names the states that breadth-first search treats as one. All three must
    be pure: the same state gives the same result, and nothing else happens.
    """

    def __init__(
        self,
        start: State,
        moves: Callable[[State], Iterable[State]],
        goal: Callable[[State], object] | None = None,
        *,
        key: Callable[[State], Hashable] | None = None,
    ) -> None:
        for name, function in ("moves", moves), ("goal", goal), ("key", key):
            if not callable(function) and (function is not None or name == "moves"):
                raise InputError(f"{name} must be a function of a state, not {quoted(function)}")
        self.start = start
        self.moves = moves
        self.goal = goal
        self.key = key

    def __repr__(self) -> str:
        return f"Problem(start={quoted(self.start)}, moves={getattr(self.moves, '__name__', '...')})"
