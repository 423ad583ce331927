"""Tree searches as the runtime sees them: a job is a list of tasks, and a walk does one task.

A node is named by its *path*: which root, then which child at each step down. Paths sort in the
order in which backtracking visits their nodes, so any stretch of a search is a pair of paths:

                      (0,)
            ┌──────────┼──────────┐             Task(first=(0, 0, 1), stop=(0, 2))
          (0,0)     *(0,1)      (0,2)           is the nodes marked *
         ┌──┴──┐       │
    (0,0,0) *(0,0,1) *(0,1,0)
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from ..errors import Limit
from ..problem import State
from .search import Notes, Search

Path: TypeAlias = tuple[int, ...]
Want: TypeAlias = Literal["count", "all", "first"]


class Task(NamedTuple):
    """The nodes from `first` up to, and without, `stop`. All but the last of `stop` is also in `first`."""

    first: Path = (0,)
    stop: Path = (1,)
    weight: int = 1
    """How many solutions each one found here stands for, by symmetry."""


class Walk(ABC):
    """Backtracking through one task."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.nodes = 0
        self.found = 0
        self.done = False
        self.cut = False
        """Whether `max_depth` cut a branch."""
        self.solutions: list[State] = []
        """Those found and not yet taken, unless only the count is wanted."""
        self.path: list[State] | None = None
        """The states that lead to the first solution, if that is wanted."""

    @abstractmethod
    def advance(self, budget: int) -> None:
        """Visit about `budget` nodes, and at least one."""


@dataclass
class Job:
    """A tree search, ready to be cut up."""

    open: Callable[[Task], Walk]
    engine: str = "python"
    tasks: list[Task] = field(default_factory=lambda: [Task()])
    divisor: int = 1
    """The count is the weighted sum of what the tasks find, divided by this."""
    notes: Notes = field(default_factory=Notes)


class Sweep(Search):
    """Does a job's tasks in order."""

    def __init__(self, job: Job) -> None:
        self.job, self.notes = job, job.notes
        self.engine = job.engine
        self.waiting = job.tasks[::-1]
        self.walk: Walk | None = None
        self.total = 0
        self.cut = False
        self.solutions: list[State] = []
        self.path: list[State] | None = None

    def advance(self, budget: int) -> None:
        if self.walk is None and self.waiting:
            self.walk = self.job.open(self.waiting.pop())
        if (walk := self.walk) is None:
            raise Limit("max_depth", "deeper branches were cut, and may hold solutions")
        try:
            walk.advance(budget)
        finally:
            self.nodes += walk.nodes
        self.total += walk.found * walk.task.weight
        self.cut |= walk.cut
        self.solutions += walk.solutions
        self.path = walk.path
        walk.nodes, walk.found, walk.solutions = 0, 0, []
        if walk.done:
            self.walk = None
            self.done = not self.waiting and not self.cut

    @property
    def count(self) -> int:
        return self.total // self.job.divisor

    def figures(self) -> dict[str, Any]:
        return {"found": self.count}
