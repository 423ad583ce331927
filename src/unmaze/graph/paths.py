"""The paths that a finished search by cost gives when it is asked, from `distances` or `cheapest_paths`."""

from collections.abc import Sequence
from typing import Any

from ..problem import State, plain_number
from ..rounding import farthest_tie
from ..search.routes import by_keys, is_plain, matching_moves
from .space import Space


class Paths:
    """A space keeps the first state that it meets of each key, perhaps not the one on a cheapest path.

    So the moves along a path are run again, unless the states are too plain for that to matter.
    """

    def __init__(self, space: Space) -> None:
        self.space, self.problem = space, space.problem
        self.children: dict[tuple[int, int, int], State] = {}
        """Without a key, the state that each edge leads to. Many paths share their edges."""

    def through(self, numbers: Sequence[int], turns: Sequence[int] = ()) -> list[State]:
        """`turns` says which move each step takes, where several that tie lead to one state."""
        kept = self.space.states(numbers)
        if self.problem.key:
            return self.replayed(numbers, kept, turns)
        try:
            return kept if is_plain(kept) else self.replayed(numbers, kept, turns)
        except Exception:  # a global may have changed since the search, and these are equal states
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
