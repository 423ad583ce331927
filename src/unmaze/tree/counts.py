"""A count of the solutions for each value of a function."""

import sys
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from ..errors import InputError, quoted
from ..problem import Problem, State
from ..runtime.findings import Findings
from ..runtime.memory import Gauge, mean_size
from .backtrack import Backtrack, Visitor

ROW_BYTES = 200
"""The bytes that a row of a compiled table takes in Python, besides its value."""


@dataclass(frozen=True)
class Grouping(Visitor):
    """The visitor for `count` with `by`, which counts the solutions for each value of that function."""

    by: Callable[[State], Hashable]

    @property
    def functions(self) -> dict[str, Any]:
        return {"by": self.by}

    def findings(self, problem: Problem) -> "Groups":
        return Groups(self.by)

    def walk(self) -> "type[CountBy]":
        return CountBy

    def native_walk(self) -> Any:
        from .native.counts import NativeCountBy

        return NativeCountBy


class Groups(Findings):
    """The count for each value, in the order first met. Of equal values, the first is the one kept.

    Compiled code counts in tables of its own. Where that order matters it notes a *time* for each value:
    the number of solutions that it had found before.
    """

    def __init__(self, by: Callable[[State], Hashable]) -> None:
        super().__init__()
        self.by, self.counts = by, dict[Any, int]()
        self.clock, self.times = 0, list[int]()
        """The current time, counted in solutions; and the times of the first values of `counts`."""
        self.has_lookalikes = False
        """Whether a table held values that are equal but not the same, such as 0 and False."""
        self.gauge = Gauge()

    def add(self, value: Any, count: int = 1) -> None:
        try:
            self.counts[value] = self.counts.get(value, 0) + count
        except TypeError:
            raise InputError(f"by must give a hashable value, such as a tuple, not {quoted(value)}") from None

    def take(self, solutions: Iterable[State]) -> None:
        for solution in solutions:
            self.add(self.by(solution))

    def note_times(self) -> None:
        """Give the present time to the values that the interpreter has added."""
        self.times += [self.clock] * (len(self.counts) - len(self.times))

    def gather(self, require_room: Callable[[int], None] = lambda size: None) -> None:
        rows = []
        for table in self.all_tables:
            require_room(table.size * (ROW_BYTES + mean_size(table.sample())))
            rows += (own := table.emptied())
            with suppress(TypeError):
                self.has_lookalikes |= len({value for _, value, _ in own}) < len(own)
        if rows:
            self.note_times()
            rows[:0] = zip(self.times, self.counts, self.counts.values())
            self.counts = {}
            for _, value, count in sorted(rows, key=itemgetter(0)):
                self.add(value, count)
            self.times = [0] * len(self.counts)

    def saved(self) -> list[tuple[Any, int]]:
        self.gather()
        return [*self.counts.items()]

    def merge(self, saved: Any) -> None:
        for value, count in saved or ():
            self.add(value, count)

    def replace(self, counts: dict[Any, int]) -> None:
        self.gather()
        self.counts, self.times = dict(counts), []

    def in_order(self) -> dict[Any, int]:
        """The counts, sorted by value if the values can be sorted."""
        pairs = self.saved()
        with suppress(TypeError):
            pairs = sorted(pairs)
        return dict(pairs)

    def memory(self) -> int:
        items = self.gauge.read(len(self.counts), reversed(self.counts))
        return super().memory() + items + 2 * sys.getsizeof(self.counts)


class CountBy(Backtrack):
    """A walk that counts the solutions for each value of `by`, in the interpreter."""

    findings: Groups

    def examiner(self) -> Callable[[State], object]:
        goal, by, add = self.tree.problem.goal, self.findings.by, self.findings.add

        def is_leaf(state: State) -> object:
            if goal and not goal(state):
                return False
            add(by(state))
            self.found += 1
            return goal

        return is_leaf
