"""A tree search on threads, which gives the same answers as a search on one thread.

The work is a list of *pieces*, each a task with its walk, in the order of the tree. Each worker advances a
free piece, and cuts it up whenever too few are waiting. Only the first piece of the list may hand over
solutions, run a user's code or raise, and only on the caller's thread. So order is kept, and Ctrl-C works.
"""

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from time import perf_counter, thread_time
from typing import Any, Self

from ..problem import State
from .search import STEP_SECONDS, Pace, Search
from .threads import in_parallel
from .tree import Job, Root, Task, Walk, Want, branches_cut

ROUND_SECONDS = 0.1
MOST_BUFFERED = 50_000
"""The number of solutions that may be buffered until the caller can take them."""
PIECES_PER_WORKER = 64
BOUND_SECONDS, BOUND_SHARE, QUICK_SECONDS = 0.1, 0.01, 0.002
"""A proved bound is updated this often, in at most this fraction of the time. A report updates it too, if
that is quick, and else in at most ten times that fraction."""


@dataclass(frozen=True)
class Tally:
    """The progress of a count, from which it can be resumed: the tasks left and the totals so far."""

    scheme: str
    tasks: list[Task]
    total: int = 0
    cut: bool = False
    nodes: int = 0
    seconds: float = 0.0
    findings: Any = None
    shortcut: Any = None
    """The progress of a `Shortcut` that races the tasks, as plain JSON."""
    terms: Any = None
    """For an `Average`: its finished terms, as plain JSON. The other fields are then of the present term."""


class TreeSearch(Search):
    """A search that does a job's tasks, or those that a checkpoint has left."""

    is_depth_first = True
    found_before = 0
    """The number of solutions that the previous search had found, before this one restarted from the root."""
    is_in_step = False
    """Whether a step has begun and not ended. If it was interrupted, the walks may have lost nodes."""
    bounded_at = bounding_seconds = 0.0

    def __init__(self, job: Job, saved: Tally | None) -> None:
        self.job, self.notes, self.engine = job, job.notes, job.engine
        self.begun = saved or Tally(job.scheme, job.tasks)
        self.total, self.cut = self.begun.total, self.begun.cut
        self.earlier_nodes, self.earlier_seconds = self.begun.nodes, self.begun.seconds
        self.findings = job.findings()
        self.findings.merge(self.begun.findings)
        if self.cut and self.findings.proved_bound:
            self.findings.proved_bound.note_cut(None)

    @abstractmethod
    def remaining(self) -> list[Task]: ...

    def saved_shortcut(self) -> Any:
        """The progress of a shortcut that races this search, if any, for a checkpoint."""

    def saved_terms(self) -> Any:
        """The terms that are finished, if this search has several, for a checkpoint."""

    def work_left(self) -> list[Task | Walk]:
        """What is left to do: a walk for each task that is begun in this process, and the other tasks."""
        return [*self.job.localized(self.remaining())]

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """Wrap a step. An interrupted one cannot update the proved bound, so that is done now and then."""
        is_due = perf_counter() > self.bounded_at + max(BOUND_SECONDS, self.bounding_seconds / BOUND_SHARE)
        if is_due and self.bounded_at:
            self.update_bound()
        self.is_in_step = True
        if self.findings.proved_bound and not self.bounded_at:
            self.findings.proved_bound.begin()
            self.bounded_at = perf_counter()
        yield
        self.is_in_step = False

    def update_bound(self) -> None:
        if self.findings.proved_bound and not self.is_in_step:
            began, self.is_in_step = thread_time(), True  # the user's bound may hang, and be interrupted
            self.findings.proved_bound.update(self.job, self.work_left(), self.findings.record)
            self.bounded_at, self.is_in_step = perf_counter(), False
            self.bounding_seconds = thread_time() - began

    def value_bound(self) -> Any:
        if not (proved := self.findings.proved_bound):
            return None
        seconds = self.bounding_seconds
        if seconds < QUICK_SECONDS or seconds < 10 * BOUND_SHARE * (perf_counter() - self.bounded_at):
            self.update_bound()
        return None if proved.value is None else proved.best_of([self.findings.record, proved.value])

    def inherit(self, earlier: Self) -> None:
        if isinstance(earlier, TreeSearch):
            self.findings.inherit(earlier.findings)

    def conclude(self) -> None:
        """End the search, once no task is left. Raises `Limit` if `max_depth` cut a branch."""
        if self.cut:
            raise branches_cut()
        self.done = True

    @property
    def count(self) -> int:
        return self.total // self.job.divisor

    def figures(self) -> dict[str, Any]:
        left = sum(task.share * task.weight for task in self.remaining())
        return {"found": max(self.count, self.found_before), "share": min(max(1 - left, 0.0), 1.0)}

    def best(self, facts: dict[str, Any]) -> Any:
        return self.findings.best(facts, self.notes.has_labels)


class Solutions:
    """A queue of solutions, in batches. A batch may build its states only as they are read."""

    def __init__(self) -> None:
        self.batches, self.count = list[Any](), 0

    def __iadd__(self, batch: Any) -> Self:
        if len(batch):
            self.batches += batch.batches if isinstance(batch, Solutions) else [batch]
            self.count += len(batch)
        return self

    def pop(self) -> Any:
        """Remove and return the first batch."""
        self.count -= len(self.batches[0])
        return self.batches.pop(0)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[State]:
        return chain.from_iterable(self.batches)


@dataclass(eq=False)
class Piece:
    """A task of a sweep, with its walk and the solutions that it has not yet handed over."""

    task: Task
    walk: Walk | None = None
    solutions: Solutions = field(default_factory=Solutions)
    busy: bool = False
    debt: float = 0.0
    """Seconds to work before a split is worthwhile, since splitting takes time in proportion to depth."""

    @property
    def done(self) -> bool:
        return self.walk is not None and self.walk.done

    def split(self, most: int) -> list[Task]:
        return self.walk.position().split(self.task, most) if self.walk else [self.task]


class Sweep(TreeSearch):
    """A tree search in this process. It shares a job's tasks among threads, and keeps solutions in order."""

    def __init__(self, job: Job, want: Want, workers: int, saved: Tally | None = None) -> None:
        super().__init__(job, saved)
        self.want, self.most_buffered = want, min(MOST_BUFFERED, job.most_buffered)
        self.workers = workers if job.engine == "native" and not job.is_serial else 1
        self.pieces = [Piece(task) for task in job.localized(self.begun.tasks)]
        self.paces = [Pace(STEP_SECONDS / 2) for _ in range(self.workers)]
        self.solutions = Solutions()
        self.path: list[State] | None = None
        self.turn = threading.Condition()
        self.threads, self.rounds, self.idle = 1, 0, 0
        self.has_advanced = self.halted = False
        self.is_lent = False
        """Whether the caller advances interpreted walks directly, through `lending`."""
        self.rewound: Callable[[], list[Root]] | None = None
        """Gives the frontier, if the reader of the solutions is to go on from an earlier point."""

    def advance(self, nodes_left: int) -> None:
        if self.cut and self.job.ends_at_cut:
            self.conclude()
        if self.pieces:
            with self.stepping():
                self.work_round(nodes_left)
            if self.cut:
                return  # so that the caller has the last solutions, and the checkpoint, before the stop
        if not self.pieces:
            self.conclude()

    @property
    def can_stream(self) -> bool:
        """Whether the next work is the interpreter's, which can yield solutions without ending a step."""
        if not self.pieces or self.engine != "native":
            return bool(self.pieces)
        return bool((walk := self.pieces[0].walk) and walk.can_stream)

    @contextmanager
    def lending(self) -> Iterator[Walk]:
        """Lend the first piece's walk to the caller, who advances it directly."""
        piece = self.pieces[0]
        piece.walk = piece.walk or self.job.open(piece.task)
        try:
            yield piece.walk
        finally:
            with self.turn:
                self.put_back(piece)

    def work_round(self, nodes_left: int) -> None:
        """Do one round. The first rounds are short and use one thread, so a small search starts none."""
        self.threads = self.workers if self.rounds >= 3 and nodes_left > self.workers else 1
        seconds = ROUND_SECONDS if self.threads > 1 else STEP_SECONDS * (2 if self.rounds >= 3 else 1 / 4)
        self.deadline, self.full = perf_counter() + seconds, self.nodes + nodes_left
        self.rounds, self.has_advanced, self.halted = self.rounds + 1, False, False
        in_parallel(self.threads, self.work, self.halt)
        if self.job.only_lists:
            for holder in self, *self.pieces:
                listed, holder.solutions = holder.solutions, Solutions()  # type: ignore[attr-defined]
                self.findings.take(listed)
            self.pieces = [piece for piece in self.pieces if not piece.done]

    def halt(self) -> None:
        with self.turn:
            self.halted = True
            self.turn.notify_all()

    def work(self, worker: int) -> None:
        pace, piece = self.paces[worker], None
        while piece := self.next_piece(worker, piece):
            began = perf_counter()
            if piece.walk is None:
                piece.walk = self.job.open(piece.task)
                piece.walk.findings = self.findings
                piece.debt = 4 * (perf_counter() - began)
                continue
            # Use a smaller budget if other workers are waiting for work, or if the round is nearly over.
            part = (
                min((self.deadline - began) / pace.seconds, 1 / 16 if self.idle else 1)
                if self.threads > 1
                else 1
            )
            budget = max(1, min(int(pace.budget * part), (self.full - self.nodes) // self.threads))
            piece.walk.advance(budget)
            seconds = perf_counter() - began
            piece.debt, self.has_advanced = piece.debt - seconds, True
            if seconds > pace.seconds or (budget == pace.budget and 2 * piece.walk.nodes >= budget):
                pace.took(seconds)

    def next_piece(self, worker: int, last: Piece | None) -> Piece | None:
        with self.turn:
            if last:
                self.put_back(last)
            while self.pieces and not self.halted and self.nodes < self.full:
                left = self.deadline - perf_counter()
                if (left <= 0 and self.has_advanced) or self.caller_is_served():
                    break
                if piece := self.first_free(worker):
                    piece.busy = True
                    return piece
                self.idle += 1
                self.turn.wait(max(left, STEP_SECONDS))
                self.idle -= 1
            return None

    def caller_is_served(self) -> bool:
        """Whether to end the round. The caller must get solutions before user code, which may raise, runs."""
        if not self.solutions:
            return self.is_lent and self.can_stream
        walk = self.pieces[0].walk
        is_enough = self.want == "first" or len(self.solutions) >= self.most_buffered
        return is_enough or (walk is not None and walk.needs_caller)

    def first_free(self, worker: int) -> Piece | None:
        may_run_ahead = sum(len(piece.solutions) for piece in self.pieces) < self.most_buffered
        pieces = self.pieces if may_run_ahead else self.pieces[:1]
        # The last pieces are nearest the root, and so the largest. If every piece must be done, only worker 0
        # goes in order, and the others start from the end.
        is_whole = self.want == "count" and not self.findings.may_end_search
        for piece in pieces[::-1] if worker and is_whole else pieces:
            if piece.busy or piece.done:
                continue
            if piece.walk is None or not piece.walk.needs_caller:
                return piece
            if worker == 0 and piece is self.pieces[0] and not self.solutions:
                return piece
        return None

    def put_back(self, piece: Piece) -> None:
        walk, piece.busy = piece.walk, False
        assert walk is not None
        self.nodes += walk.nodes
        self.total += walk.found * piece.task.weight
        self.cut |= walk.cut
        piece.solutions += walk.solutions
        walk.nodes, walk.found, walk.solutions = 0, 0, []
        if piece not in self.pieces:
            return
        at = self.pieces.index(piece)
        if self.want == "first" and piece.solutions:
            walk.done = True
            del self.pieces[at + 1 :]
        elif walk.done and not piece.solutions:
            del self.pieces[at]
        elif self.threads > 1 and not walk.done and piece.debt <= 0 and not walk.needs_caller:
            self.share_out(piece, at)
        while self.pieces and not (head := self.pieces[0]).busy:
            self.solutions += head.solutions
            head.solutions, self.path = Solutions(), head.walk.path if head.walk else None
            if not head.done:
                break
            del self.pieces[0]
        self.turn.notify_all()

    def share_out(self, piece: Piece, at: int) -> None:
        waiting = sum(other.walk is None for other in self.pieces)
        if waiting < self.threads and len(self.pieces) < PIECES_PER_WORKER * self.threads:
            began = perf_counter()
            own, *given = piece.split(4 * self.threads)
            piece.debt = 20 * (perf_counter() - began)
            if given:
                self.pieces[at : at + 1] = [Piece(own, solutions=piece.solutions), *map(Piece, given)]

    def remaining(self) -> list[Task]:
        return [piece.split(0)[0] for piece in self.pieces if not piece.done]

    def work_left(self) -> list[Task | Walk]:
        return [piece.walk or piece.task for piece in self.pieces if not piece.done]

    def frontier(self) -> list[Root]:
        """All that comes after the last solution that the caller has taken, as states.

        What threads have done beyond that point is dropped, since the caller may yet change a global.
        """
        if self.rewound:
            return self.rewound()
        if self.solutions:
            return self.solutions.batches[0].frontier_after(0)  # type: ignore[no-any-return]
        if not self.pieces:
            return []
        if (head := self.pieces[0]).solutions:
            return head.solutions.batches[0].frontier_after(0)  # type: ignore[no-any-return]
        return (head.walk or self.job.open(head.task)).frontier()

    @property
    def given(self) -> int:
        """How many solutions the caller has taken."""
        return self.total - len(self.solutions) - sum(len(piece.solutions) for piece in self.pieces)

    def samples(self) -> list[State]:
        return [state for piece in self.pieces if piece.walk for state in piece.walk.samples]

    def memory(self) -> int:
        return self.findings.memory() + sum(piece.walk.memory() for piece in self.pieces if piece.walk)
