"""A count that takes turns between backtracking and a *shortcut*, which may be far quicker or of no use.

Backtracking begins, and shows roughly how long it will take. The shortcut may have a small fraction of that
time; or more, while it promises to finish first. Whichever finishes gives the answer.

The loop sees one search, so both methods share its limits and its checkpoint.
"""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from math import inf
from time import perf_counter
from typing import Any

from .search import Stepwise
from .sweep import Tally, TreeSearch
from .tree import Task

FIRST_NODES, FIRST_SECONDS = 20_000, 0.5
"""Backtracking has this long alone, so that a small count goes the same way each time."""
SHORTEST, CERTAINTY = 0.7, 0.05
"""The shortcut begins if backtracking needs over `SHORTEST` seconds more. An early estimate is rough, so the
product of those seconds and the seconds so far must also be over `CERTAINTY`."""
MARKS_APART, UNTYPICAL = 1.1, 0.5
"""The estimate is renewed whenever the time has grown by a tenth. It ignores the first half of that time."""
WASTE = 0.03
"""The fraction of backtracking's remaining time that a shortcut gets without promising anything."""
TURNS, PROMISING_TURNS, HEAD_START = 4, 24, 0.2
"""The most seconds that the shortcut gets for each second of backtracking, after its head start."""


class Shortcut(Stepwise):
    """A way to count solutions without visiting each."""

    counts: dict[Any, int]
    """The number of solutions for each value of `by`, or for None without one."""
    is_hopeless = False
    """Whether the shortcut has given up. It may then be `done`, but its `counts` mean nothing."""

    @abstractmethod
    def seconds_left(self, spent: float) -> float:
        """A guess at the time to the answer, after so many seconds of work."""

    @abstractmethod
    def saved(self) -> Any:
        """The progress as plain JSON for a checkpoint, or None."""


class Race(TreeSearch):
    """A count by backtracking and by a shortcut. `begin(saved)` makes the shortcut."""

    def __init__(self, walker: TreeSearch, begin: Callable[[Any], Shortcut], saved: Tally | None) -> None:
        self.walker, self.begin, self.resumed = walker, begin, saved and saved.shortcut
        self.job, self.notes, self.engine, self.findings = (
            walker.job,
            walker.notes,
            walker.engine,
            walker.findings,
        )
        self.earlier_nodes, self.earlier_seconds = walker.earlier_nodes, walker.earlier_seconds
        self.total, self.cut = walker.total, walker.cut
        self.marks = deque([(0.0, walker.figures()["share"])])
        """The seconds of backtracking and the share of the tree that was done, after recent steps."""
        self.shortcut: Shortcut | None = None
        self.walked = self.spent = self.wasted = 0.0
        """The seconds of backtracking, of the shortcut, and of the last shortcut that was given up."""
        self.shortcut_nodes, self.has_won = 0, False

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return self.walker.nodes + self.shortcut_nodes

    def advance(self, nodes_left: int) -> None:
        if self.is_shortcuts_turn():
            self.advance_shortcut(nodes_left)
            return
        began, walker = perf_counter(), self.walker
        try:
            walker.advance(nodes_left if self.wasted == inf else 1 + nodes_left // 4)
        finally:
            self.total, self.cut, self.done = walker.total, walker.cut, walker.done
        self.walked += perf_counter() - began
        if self.wasted < inf and self.walked > MARKS_APART * self.marks[-1][0]:
            self.marks.append((self.walked, walker.figures()["share"]))
            while len(self.marks) > 2 and self.marks[1][0] < UNTYPICAL * self.walked:
                self.marks.popleft()

    def advance_shortcut(self, nodes_left: int) -> None:
        if self.shortcut is None:
            self.shortcut, self.resumed, self.spent = self.begin(self.resumed), None, 0.0
            self.notes.compiling += self.shortcut.notes.compiling
        shortcut, began, before = self.shortcut, perf_counter(), self.shortcut.nodes
        shortcut.advance(nodes_left)
        self.spent, self.shortcut_nodes = (
            self.spent + perf_counter() - began,
            self.shortcut_nodes + shortcut.nodes - before,
        )
        if shortcut.is_hopeless:
            self.shed()
        elif shortcut.done:
            self.findings.replace(shortcut.counts)
            self.total, self.done, self.has_won = sum(shortcut.counts.values()) * self.job.divisor, True, True

    def is_shortcuts_turn(self) -> bool:
        if self.resumed and self.remaining():
            return True
        if self.wasted == inf or not (self.walked or self.shortcut):
            return False
        if (
            not self.shortcut
            and self.earlier_nodes + self.nodes < FIRST_NODES
            and self.walked < FIRST_SECONDS
        ):
            return False
        left = self.walking_left()
        if self.shortcut is None:
            return left > max(SHORTEST, CERTAINTY / self.walked, 4 * self.wasted / WASTE)
        is_promising = self.spent < left and 2 * self.shortcut.seconds_left(self.spent) < left
        if not is_promising and self.spent > WASTE * left:
            self.shortcut, self.wasted = None, self.spent
            return False
        return self.spent < HEAD_START + self.walked * (PROMISING_TURNS if is_promising else TURNS)

    def walking_left(self) -> float:
        (began, first), (now, share) = self.marks[0], self.marks[-1]
        return float((now - began) * (1 - share) / (share - first)) if share - first > 1e-14 else inf

    def shed(self) -> bool:
        had_shortcut, self.shortcut, self.wasted = self.shortcut is not None, None, inf
        return had_shortcut

    def remaining(self) -> list[Task]:
        return [] if self.has_won else self.walker.remaining()

    def saved_shortcut(self) -> Any:
        return None if self.done else self.shortcut.saved() if self.shortcut else self.resumed

    def figures(self) -> dict[str, Any]:
        figures = super().figures()
        if self.shortcut and self.spent:
            share = self.spent / (self.spent + self.shortcut.seconds_left(self.spent))
            figures["share"] = max(figures["share"], share)
        return figures

    def memory(self) -> int:
        return self.walker.memory() + (self.shortcut.memory() if self.shortcut else 0)

    def close(self) -> None:
        self.walker.close()
