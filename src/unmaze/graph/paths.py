"""The paths that a finished graph search gives."""

from collections.abc import Sequence
from typing import Any

from ..model.routes import Route, by_keys, is_plain, matching_moves, route_along, route_of, to_a_goal
from ..problem import State, plain_number
from ..rounding import farthest_tie
from .breadth import Breadth
from .interpreted import InterpretedSpace
from .space import Space, lineage


def route_to_goal(search: Breadth) -> Route | None:
    """The route that a breadth-first search has found."""
    if not search.paths:
        return None
    space, path = search.space, search.path()
    if isinstance(space, InterpretedSpace) and search.goals:
        numbers = [*lineage(search.goals[0], space.parent, search.layers[0])]
        if kept := space.arrivals(numbers[::-1]):
            return route_of(kept)
    if not (search.notes.has_labels or search.earlier_nodes) and is_plain(path):
        return route_of(path)
    return to_a_goal(space.problem, route_along(space.problem, path))


class Paths:
    """The cheapest paths of `distances` and `cheapest_paths`, which are made when they are asked for.

    A space keeps the first state that it meets of each key, perhaps not the one on a cheapest path.
    So the moves along a path are run again, unless the states are so simple that equal ones cannot differ.
    """

    def __init__(self, space: Space) -> None:
        self.space, self.problem = space, space.problem
        self.children: dict[tuple[int, int, int], State] = {}
        """The state that each edge leads to, if the problem has no key. Many paths share their edges."""

    def through(self, numbers: Sequence[int], turns: Sequence[int] = ()) -> list[State]:
        """The path through these states. Where several moves tie for one step, `turns` says which to take."""
        kept = self.space.states(numbers)
        if self.problem.key:
            return self.replayed(numbers, kept, turns)
        try:
            return kept if is_plain(kept) else self.replayed(numbers, kept, turns)
        except Exception:  # a global may have changed since the search; the kept states are equal anyway
            return kept

    def replayed(self, numbers: Sequence[int], kept: list[State], turns: Sequence[int]) -> list[State]:
        path, matches = list[State](), by_keys(self.problem)
        for at, wanted in enumerate(kept):
            edge = numbers[at - 1] if at else -1, numbers[at], turns[at] if turns else 0
            if edge in self.children:
                path.append(self.children[edge])
                continue
            moves = matching_moves(self.problem, path[-1:], wanted, matches)
            dearest: Any = farthest_tie(plain_number(min(move.cost for move in moves)), 1)
            tied = [move.state for move in moves if move.cost <= dearest]
            path.append(tied[edge[2] % len(tied)])
            if not self.problem.key:
                self.children[edge] = path[-1]
        return path
