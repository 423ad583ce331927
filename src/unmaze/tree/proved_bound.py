"""What branch and bound has proved so far: a value that no solution can beat.

Any solution that beats the record lies below an open state, or below one that `max_depth` has cut. So it
cannot beat that state's *ceiling*: the tightest bound on the path down to it.
"""

import operator
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from time import thread_time
from typing import Any

from ..model.scores import measured
from ..problem import State
from ..runtime.tree import Job, Task, Walk

MOST_SECONDS = 0.02
"""After this much CPU time, an update lets an ancestor's ceiling stand for all the open states below it."""


class ProvedBound:
    """The bound of one search. Its `value` is None until something is proved, and then only tightens."""

    def __init__(self, bound: Any, is_maximum: bool, starts: list[State]) -> None:
        self.bound, self.starts, self.lock = bound, starts, threading.Lock()
        self.beats = operator.gt if is_maximum else operator.lt
        self.value: Any = None
        self.cut: Any = None
        """The best ceiling among the states whose children were cut."""
        self.has_unknown_cut = False
        self.waiting: dict[Task | Walk, Any] = {}
        """The ceilings of the tasks that no walk here has begun."""

    def best_of(self, values: Iterable[Any]) -> Any:
        best = None
        for value in values:
            if best is None or (value is not None and self.beats(value, best)):
                best = value
        return best

    def tighter(self, known: Any, other: Any) -> Any:
        return other if known is None or (other is not None and self.beats(known, other)) else known

    def tighten(self, value: Any) -> None:
        self.value = self.tighter(self.value, value)

    def note_cut(self, ceiling: Any) -> None:
        """Note that a state's children were cut. Its ceiling is None if it is not known."""
        with self.lock:
            self.cut = self.best_of([self.cut, ceiling])
            self.has_unknown_cut |= ceiling is None

    def begin(self) -> None:
        """Prove the first bound, which is that of the starts. Errors are left for the search to meet."""
        if self.value is None:
            with suppress(Exception):
                self.tighten(self.best_of(measured(self.bound, "bound", start) for start in self.starts))

    def update(self, job: Job, left: list[Task | Walk], record: Any) -> None:
        """Tighten the bound, given all the work that is `left`."""
        self.begin()
        if self.value is not None and not self.has_unknown_cut:
            with suppress(Exception):
                self.deadline = thread_time() + MOST_SECONDS
                self.waiting = {task: self.waiting[task] for task in self.waiting.keys() & left}
                self.tighten(self.best_of([record, self.cut, *self.ceilings(job, left)]))

    def ceilings(self, job: Job, left: list[Task | Walk]) -> Iterator[Any]:
        for part in left:
            if part in self.waiting:
                yield self.waiting[part]
            elif thread_time() > self.deadline:
                yield self.value
            elif isinstance(part, Walk):
                yield self.ceiling_of(part)
            else:
                yield self.waiting.setdefault(part, self.ceiling_of(job.open(part)))

    def ceiling_of(self, walk: Walk) -> Any:
        """The best ceiling among a walk's open states."""
        best, ceiling = None, self.value
        for state, is_ancestor in walk.open_states():
            if thread_time() > self.deadline or (best is not None and not self.beats(ceiling, best)):
                return self.best_of([best, ceiling])
            own = self.tighter(ceiling, measured(self.bound, "bound", state))
            if is_ancestor:
                ceiling = own
            else:
                best = self.best_of([best, own])
        return best
