"""A round of IDA* as a tree search, which the runtime can split, save and send to a cluster.

A path is the round's bound, followed by the blank's *ways*: 0 to 3 for up, down, left and right. A path does
not depend on the heuristic, so a task can go on with better tables, on another engine or in another release.

The ways are those of the board as `orientation.py` turns it. In a checkpoint, `findings` has the moves of the
shortest solution so far, or null, and the nodes at the end of each round. Every later release must read this
format.
"""

import threading
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from ...runtime.findings import Findings
from ...runtime.tree import Job, Path, Position, Task, Walk

SCHEME = "bound and ways"


def whole_round(bound: int) -> Task:
    return Task((bound, 0), (bound, 4))


def job_of(walk: Callable[[Task], "BoundedRound"], native: bool) -> Job:
    return Job(walk, "native" if native else "python", scheme=SCHEME, findings=FoundRoute)


class FoundRoute(Findings):
    """What the walks of a search share: the best solution so far, and the sizes of the rounds."""

    may_end_search = True

    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.Lock()
        self.ways: Path | None = None
        """The shortest solution met so far."""
        self.totals: tuple[int, ...] = ()
        """The total of nodes at the end of each round, from which progress is estimated."""

    def is_within(self, length: int) -> bool:
        return self.ways is not None and len(self.ways) <= length

    def offer(self, ways: Path) -> None:
        with self.lock:
            if not self.is_within(len(ways)):
                self.ways = ways

    def saved(self) -> Any:
        return self.ways, self.totals

    def hint(self) -> Any:
        return self.ways, ()

    def merge(self, saved: Any) -> None:
        ways, totals = saved or (None, ())
        self.totals = max(self.totals, totals, key=len)
        if ways is not None:
            self.offer(ways)


class BoundedRound(Walk):
    """A walk through one task of a round. All walks stop once any has a solution as short as the bound."""

    findings: FoundRoute

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.bound = task.first[0]

    @abstractmethod
    def work(self, budget: int) -> None: ...

    @abstractmethod
    def next_ways(self) -> Path:
        """The path, without the bound, to the first node that is not done."""

    def advance(self, budget: int) -> None:
        if not self.done and not self.findings.is_within(self.bound):
            self.work(budget)
        self.done |= self.findings.is_within(self.bound)

    def position(self) -> Position:
        ways = self.next_ways()
        return Position((self.bound, *ways), [self.bound + 1, *[4] * len(ways)])
