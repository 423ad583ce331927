"""Dominance for branch and bound in the interpreter. A group's *front* is its states that none dominates."""

import sys
from collections import deque
from collections.abc import Hashable
from operator import ge, gt, le, lt
from typing import Any

from ..model.dominance import Dominance, Resources, require_hashable
from ..problem import State
from ..rounding import farthest_tie
from ..runtime.memory import Gauge, mean_size

MOST_DOMINATED = 200
LIST_BYTES = 88


class Fronts:
    """The score and the resources of each state that has been visited, and that none has since dominated."""

    def __init__(self, dominance: Dominance, direction: int) -> None:
        self.dominance, self.direction = dominance, direction
        self.beats, self.matches = (gt, ge) if direction > 0 else (lt, le)
        self.groups: dict[Hashable, list[tuple[Any, Resources]]] = {}
        self.size, self.gauge = 0, Gauge()
        self.dominated = deque[State](maxlen=MOST_DOMINATED)
        """The last states that were refused."""

    def admit(self, state: State, score: Any) -> bool:
        """Add a state to its group's front, unless an earlier one dominates it, and say which happened."""
        group, resources = self.dominance.exactly(state)
        try:
            front = self.groups.get(group, ())
        except TypeError:
            require_hashable(group, state)
            raise
        beats, matches, kept = self.beats, self.matches, [(score, resources)]
        for entry in front:
            known, theirs = entry
            if all(map(le, theirs, resources)) and not beats(
                score, known if type(known) is int else farthest_tie(known, self.direction)
            ):
                self.dominated.append(state)
                return False
            if not (matches(score, known) and all(map(le, resources, theirs))):
                kept.append(entry)
        self.groups[group], self.size = kept, self.size + len(kept) - len(front)
        return True

    def memory(self) -> int:
        groups = self.groups
        entries = self.size * (8 + mean_size(next(reversed(groups.values()), [])[:4]))
        keys = self.gauge.read(len(groups), reversed(groups))
        return keys + entries + LIST_BYTES * len(groups) + 2 * sys.getsizeof(groups)
