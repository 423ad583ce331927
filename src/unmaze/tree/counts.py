"""A count of the solutions for each value of a function."""

import sys
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..errors import InputError, quoted
from ..problem import Problem, State
from ..runtime.findings import Findings
from ..runtime.memory import mean_size
from .backtrack import Aim, Backtrack


@dataclass(frozen=True)
class Grouping(Aim):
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
    def __init__(self, by: Callable[[State], Hashable]) -> None:
        super().__init__()
        self.by, self.counts = by, dict[Any, int]()

    def add(self, value: Any, count: int = 1) -> None:
        try:
            self.counts[value] = self.counts.get(value, 0) + count
        except TypeError:
            raise InputError(f"by must give a hashable value, such as a tuple, not {quoted(value)}") from None

    def take(self, solutions: Iterable[State]) -> None:
        for solution in solutions:
            self.add(self.by(solution))

    def saved(self) -> list[tuple[Any, int]]:
        for tables in self.tables.values():
            for table in tables:
                self.merge(table.emptied())
        return [*self.counts.items()]

    def merge(self, saved: Any) -> None:
        for value, count in saved or ():
            self.add(value, count)

    def in_order(self) -> dict[Any, int]:
        """By value, if values have an order: which is met first depends on the threads."""
        pairs = self.saved()
        with suppress(TypeError):
            pairs = sorted(pairs)
        return dict(pairs)

    def memory(self) -> int:
        items = len(self.counts) * mean_size([*islice(self.counts.items(), 8)])
        return super().memory() + items + 2 * sys.getsizeof(self.counts)


class CountBy(Backtrack):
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
