"""Branch and bound: keep the best solution so far, the *record*, and skip whatever cannot beat it."""

import operator
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple, Self

from ..errors import InputError, quoted
from ..problem import Problem, State, remembered
from ..results import Best
from ..runtime.findings import Findings
from ..runtime.memory import mean_size
from ..runtime.tree import Task
from ..search.labels import labels_down
from ..search.puzzle import Puzzle
from .backtrack import Aim, Backtrack, Tree

ROUNDING = 1e-9
"""A bound that adds floats in another order than the score does may be off by this share."""


class Incumbent(NamedTuple):
    value: Any
    path: list[State]


@dataclass(frozen=True)
class Objective(Aim):
    score: Any
    bound: Any
    is_maximum: bool

    @property
    def name(self) -> str:
        return "maximize" if self.is_maximum else "minimize"

    @property
    def beats(self) -> Any:
        return operator.gt if self.is_maximum else operator.lt

    @property
    def functions(self) -> dict[str, Any]:
        return {self.name: self.score, "bound": self.bound}

    def findings(self, problem: Problem) -> "Record":
        return Record(problem, self)

    def walk(self) -> "type[BranchAndBound]":
        return BranchAndBound

    def native_walk(self) -> Any:
        from .native.best import NativeBranchAndBound

        return NativeBranchAndBound

    def require_bounded(self, found: Incumbent) -> None:
        for state in found.path if self.bound else ():
            most = measured(self.bound, "bound", state)
            if is_clearly_past(self.beats, found.value, most):
                raise InputError(
                    f"the bound is wrong: it gives {quoted(most)} for {quoted(state)}, but the solution "
                    f"{quoted(found.path[-1])}, at or below that state, has the value {quoted(found.value)}"
                )


def measured(function: Any, name: str, state: State) -> Any:
    """A score or a bound. This compiles, with the user's code, and so does the next."""
    value = function(state)
    if not isinstance(value, (int, float, Real, Decimal)) or value != value:
        raise InputError(f"{name} must give a number, but gives {quoted(value)} for {quoted(state)}")
    return value


def is_clearly_past(beats: Any, value: Any, bound: Any) -> Any:
    if not beats(value, bound):
        return False
    if isinstance(value, float) or isinstance(bound, float):
        return abs(float(value) - float(bound)) > ROUNDING * min(abs(float(value)), abs(float(bound)))
    return True


class Record(Findings):
    def __init__(self, problem: Problem, objective: Objective) -> None:
        super().__init__()
        self.problem, self.objective, self.lock = problem, objective, threading.Lock()
        self.incumbent: Incumbent | None = None
        self.reached: dict[Any, Any] = {}
        """The best score that the interpreter has met for each key."""
        self.derived: dict[str, Any] = {}
        """What has been worked out from the incumbent."""

    def offer(self, found: Incumbent) -> None:
        with self.lock:
            if self.incumbent is None or self.objective.beats(found.value, self.incumbent.value):
                self.incumbent, self.derived = found, {}

    def offer_path(self, path: list[State]) -> None:
        self.offer(Incumbent(measured(self.objective.score, self.objective.name, path[-1]), path))

    def take(self, solutions: Iterable[State]) -> None:
        for solution in solutions:
            self.offer_path([solution])

    def saved(self) -> Any:
        from ..search.identity.bookmarks import bookmark

        if self.incumbent and "bookmark" not in self.derived:
            self.derived["bookmark"] = bookmark(self.problem, self.incumbent.path)
        return self.derived.get("bookmark")

    hint = saved

    def merge(self, saved: Any) -> None:
        if saved and saved != self.derived.get("bookmark"):
            from ..search.identity.bookmarks import path_at

            self.offer_path(path_at(self.problem, saved))

    def inherit(self, earlier: Self) -> None:
        if earlier.incumbent:
            self.offer(earlier.incumbent)

    def best(self, facts: dict[str, Any], has_labels: bool) -> Best | None:
        if self.incumbent is None:
            return None
        (value, path), facts = self.incumbent, facts | {"_bound": self.objective.bound}
        if isinstance(self.problem, Puzzle):
            return Best(value=value, solution=path[-1], path=None, problem=self.problem, **facts)
        if has_labels and "labels" not in self.derived:
            self.derived["labels"] = labels_down(self.problem, path)
        labels = self.derived.get("labels")
        return Best(value=value, solution=path[-1], path=path, _labels=labels, problem=self.problem, **facts)

    def memory(self) -> int:
        items = len(self.reached) * mean_size([*islice(self.reached.items(), 8)])
        return super().memory() + items + 2 * sys.getsizeof(self.reached)


def path_down_to(last: Any) -> list[State]:
    """A walk keeps its path as a linked list, so that a new record need not copy it."""
    path = []
    while last:
        state, _, last = last
        path.append(state)
    return path[::-1]


class BranchAndBound(Backtrack):
    findings: Record

    def __init__(self, tree: Tree, task: Task, above: Sequence[State] = ()) -> None:
        super().__init__(tree, task, above)
        self.trail: list[Any] = [None]
        """The parent of the state at each depth, as (state, the tightest bound down to it, its parent)."""
        for state in self.ancestors():
            self.trail.append((state, None, self.trail[-1]))

    def examiner(self) -> Callable[[State], object]:
        objective, goal, key = self.findings.objective, self.tree.problem.goal, self.tree.problem.key
        score, name, bound, beats = objective.score, objective.name, objective.bound, objective.beats
        reached, stack, trail, above = self.findings.reached, self.stack, self.trail, len(self.above) - 1
        record = self.findings.incumbent.value if self.findings.incumbent else None
        self.improved: Any = None

        def is_leaf(state: State) -> object:
            nonlocal record
            ceiling = value = None
            if bound:
                ceiling = measured(bound, "bound", state)
                if record is not None and not beats(ceiling, record):
                    return True
            if key:
                value, future = measured(score, name, state), remembered(key(state))
                if future in reached and not beats(value, reached[future]):
                    return True
                reached[future] = value
            parent = trail[depth := above + len(stack)]
            if bound and parent and parent[1] is not None and beats(ceiling, parent[1]):
                ceiling = parent[1]
            trail[depth + 1 :] = (here := (state, ceiling, parent),)
            if goal and not goal(state):
                return False
            self.found += 1
            value = value if key else measured(score, name, state)
            if record is None or beats(value, record):
                record, self.improved = value, (value, here)
                if bound and is_clearly_past(beats, value, ceiling):
                    objective.require_bounded(Incumbent(value, path_down_to(here)))
            return goal

        return is_leaf

    def advance(self, budget: int) -> None:
        try:
            super().advance(budget)
        finally:
            if self.improved:
                self.findings.offer(Incumbent(self.improved[0], path_down_to(self.improved[1])))
