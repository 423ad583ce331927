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
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from ..errors import Limit
from ..problem import State
from .findings import Findings
from .search import Notes

if TYPE_CHECKING:
    from .checkpoint.identity.behaviour import Behaviour

Path: TypeAlias = tuple[int, ...]
Want: TypeAlias = Literal["count", "all", "first"]

CHILDREN = "children"
"""The usual `Job.scheme`: a path's indices are into what `moves` gives, and no symmetry is used."""
AT_ONCE = 64
"""The number of solutions that are unpickled together. Many more would keep the garbage collector busy."""


def branches_cut() -> Limit:
    return Limit("max_depth", "deeper branches were cut, and may hold solutions")


class Task(NamedTuple):
    """The nodes from `first` up to, but not including, `stop`. `stop[:-1]` is a prefix of `first`."""

    first: Path = (0,)
    stop: Path = (1,)
    weight: int = 1
    """How many solutions each one found here stands for, by symmetry."""
    share: float = 1.0
    """The task's fraction of the whole tree, for progress reports."""
    witness: str = ""
    """For a task that is saved or sent: digests of the states that the indices in `first` pointed at."""


class Root(NamedTuple):
    """A state that a search begins from. It is deeper than 0 if the search takes over from another."""

    state: State
    depth: int = 0


class Position(NamedTuple):
    """Where a walk is: the next node's path, and the number of siblings (itself included) at each depth."""

    path: Path
    widths: Sequence[int]

    def pending(self, task: Task) -> Iterator[tuple[int, range, float]]:
        """For each depth in the task: the siblings that are still to come, and the share of each."""
        share = float(
            task.share > 0 and self.path[0] < self.widths[0]
        )  # a puzzle's extra roots are small, so they get no share
        for depth, (index, width) in enumerate(zip(self.path, self.widths)):
            share /= width
            if depth >= len(task.stop) - 1:
                end = task.stop[-1] if depth == len(task.stop) - 1 else width
                yield (
                    depth,
                    range(index + (depth < len(self.path) - 1), min(end, width) if depth else end),
                    share,
                )

    def rest(self, task: Task) -> Task:
        """What is left of the task."""
        return Task(
            self.path, task.stop, task.weight, sum(len(left) * each for _, left, each in self.pending(task))
        )

    def split(self, task: Task, most: int) -> list[Task]:
        """What is left, as at most `most` + 1 tasks in order. The cuts are as near the root as can be."""
        given: list[Task] = []
        for depth, left, each in self.pending(task):
            later = range(self.path[depth] + 1, left.stop)
            if parts := min(len(later), most - len(given)):
                cuts = [
                    later.start + len(later) * k // (parts + (parts < len(later))) for k in range(parts + 2)
                ]
                cuts = cuts[parts < len(later) :][:parts] + [later.stop]
                above = self.path[:depth]
                given[:0] = [
                    Task((*above, a), (*above, b), task.weight, (b - a) * each) for a, b in pairwise(cuts)
                ]
        return [self.rest(task._replace(stop=given[0].first) if given else task), *given]


class Walk(ABC):
    """Backtracking through one task."""

    can_stream = False
    """For a native walk: whether it is inside a subtree that compiled code has left to Python."""
    needs_caller = False
    """Whether the next step may run user code or raise, and so must run in order on the caller's thread."""
    findings: Findings
    """The search's shared findings, which are set before the walk advances."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.nodes = 0
        self.found = 0
        self.done = False
        self.cut = False
        """Whether `max_depth` cut a branch."""
        self.solutions: Any = []
        """The last step's solutions, unless only the count is wanted: a list, or anything with a length."""
        self.path: list[State] | None = None
        """The states that lead to the first solution, if wanted. The interpreter may give `Move`s."""
        self.samples: list[State] = []
        """A few states that the walk has met, to check compiled code on."""

    @abstractmethod
    def advance(self, budget: int) -> None:
        """Visit about `budget` nodes."""

    @abstractmethod
    def position(self) -> Position:
        """The position of a walk that is not yet done."""

    def stream(self, budget: int) -> Iterator[State]:
        """Like `advance`, but yield each solution when it is found. Only the interpreter can do this."""
        raise NotImplementedError

    def frontier(self) -> list[Root]:
        """The states whose subtrees come next, to the end of the tree. A puzzle's own walks need none."""
        raise NotImplementedError

    def open_states(self) -> Iterator[tuple[State, bool]]:
        """The roots of the subtrees that are left of the task, from the top down, each with False.

        Among them are the states of the current path, with True. Each is an ancestor of all that follow it.
        """
        raise NotImplementedError

    def memory(self) -> int:
        return 0

    def hand_over(self, collector: "Walk") -> None:
        """Move what has been found to another walk."""
        collector.nodes += self.nodes
        collector.found += self.found
        collector.cut |= self.cut
        collector.solutions += self.solutions
        collector.path = self.path
        self.nodes, self.found, self.solutions = 0, 0, []


@dataclass
class Job:
    """A tree search, ready to be cut up."""

    open: Callable[[Task], Walk]
    engine: str = "python"
    tasks: list[Task] = field(default_factory=lambda: [Task()])
    divisor: int = 1
    """The count is the weighted sum of what the tasks find, divided by this."""
    notes: Notes = field(default_factory=Notes)
    scheme: str = CHILDREN
    """The name of the tree that the tasks' paths are in. A checkpoint is resumed under the same one."""
    behaviour: "Callable[[], Behaviour] | None" = None
    """Makes each `Task.witness` for a user's problem, whose children's order may differ between processes."""
    findings: Callable[[], Findings] = Findings
    only_lists: bool = False
    """Whether the walks only list solutions, which the sweep must then pass to `Findings.take`."""
    is_serial: bool = False
    """Whether each node depends on all before it, so that threads are of no use."""
    most_buffered: float = inf
    """How many solutions may wait for their turn, if they are so large that memory limits it."""
    ends_at_cut: bool = False
    """Whether every solution is deeper than `max_depth`, so that the search can stop at the first cut."""
    nodes_per_second: float = 3e7
    """A very rough speed, which sets the effort of an estimate."""
    below: "Callable[[list[Root]], Job] | None" = None
    """For a user's compiled tree: makes the job for other roots, with the same program if that holds them."""

    def stamped(self, task: Task) -> Task:
        """The task with its witness, ready to be saved or sent."""
        if task.witness or not self.behaviour:
            return task
        return task._replace(witness=self.behaviour().witness(task.first))

    def localized(self, tasks: list[Task]) -> list[Task]:
        """The tasks, converted to the indices that their nodes have in this process."""
        if not self.behaviour or not any(task.witness for task in tasks):
            return tasks
        localized = self.behaviour().localized
        return sorted(part for task in tasks for part in (localized(task) if task.witness else [task]))
