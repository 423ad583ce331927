"""Labels are never stored: they are found by running `moves` along a path."""

from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError, quoted
from ..problem import Move, Problem, State
from .net import is_same


def route_along(
    problem: Problem, path: Sequence[State], by_cost: bool = False
) -> tuple[list[State], list[Any]]:
    """The states and labels of real moves along the path, or through states with the same keys."""
    key = problem.key or (lambda state: state)
    taken = followed(problem, path, lambda a, b: key(a) == key(b), by_cost)
    return [path[0], *(move.state for move in taken)], [move.label for move in taken]


def real_path(problem: Problem, path: list[State]) -> list[State]:
    """A space keeps the first state that it meets of each key, perhaps not the one on a cheapest path."""
    return route_along(problem, path, by_cost=True)[0] if problem.key else path


def labels_down(problem: Problem, path: Sequence[State]) -> list[Any]:
    """In a tree, whose states need not be comparable."""
    return [move.label for move in followed(problem, path, is_same, False)]


def followed(
    problem: Problem, path: Sequence[State], matches: Callable[[Any, Any], Any], by_cost: bool
) -> list[Move]:
    taken, state = [], path[0]
    for following in path[1:]:
        offered = (child if type(child) is Move else Move(child) for child in [*problem.moves(state)])
        fitting = (move for move in offered if matches(move.state, following))
        move = min(fitting, key=lambda move: move.cost, default=None) if by_cost else next(fitting, None)
        if move is None:
            raise InputError(
                f"moves does not lead from {quoted(state)} to {quoted(following)}, as the search found: "
                "it must be pure, states with one key must have the same future, and backward must undo it"
            )
        taken.append(move)
        state = move.state
    return taken
