"""Branch and bound: keep the best solution so far, the *record*, and skip whatever cannot beat it."""

import operator
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from math import isfinite
from typing import Any, Self

from ..errors import BrokenPromise, quoted
from ..model.dominance import Dominance
from ..model.routes import Route, path_fields, route_down, route_of, unlike_the_search
from ..model.scores import Incumbent, measured, number_from
from ..problem import Problem, State, remembered, starts_of, state_of
from ..results import Best
from ..rounding import PROMISE_SHARE, clearly_exceeds, farthest_tie
from ..runtime.findings import Findings
from ..runtime.memory import Gauge
from ..runtime.puzzle import Puzzle
from ..runtime.tree import Task
from .backtrack import Backtrack, Tree, Visitor
from .fronts import Fronts
from .proved_bound import ProvedBound

MOST_PRUNED = 200
LEAST_TERM = 1e-8
"""A sum is assumed to have had a term at least this large, since every score on a path may round to 0."""
TRAIL_BYTES = 180


@dataclass(frozen=True)
class Objective(Visitor):
    """The visitor for `best`. It has a score to maximize or minimize, and perhaps a bound on it."""

    score: Any
    bound: Any
    is_maximum: bool
    dominance: Dominance | None = None

    @property
    def prunes(self) -> bool:  # type: ignore[override]
        return self.bound is not None

    @property
    def is_serial(self) -> bool:  # type: ignore[override]
        return self.dominance is not None

    @property
    def direction(self) -> int:
        return 1 if self.is_maximum else -1

    @property
    def name(self) -> str:
        return "maximize" if self.is_maximum else "minimize"

    @property
    def beats(self) -> Any:
        return operator.gt if self.is_maximum else operator.lt

    @property
    def functions(self) -> dict[str, Any]:
        dominance = self.dominance and self.dominance.function
        return {self.name: self.score, "bound": self.bound, "dominance": dominance}

    def findings(self, problem: Problem) -> "BestSoFar":
        return BestSoFar(problem, self)

    def walk(self) -> "type[BranchAndBound]":
        return BranchAndBound

    def native_walk(self) -> Any:
        from .native.best import NativeBranchAndBound

        return NativeBranchAndBound

    def beats_ties(self, value: Any, other: Any) -> bool:
        """Whether a value is better than another by more than rounding."""
        return bool(self.beats(value, farthest_tie(other, self.direction)))

    def clearly_beats(self, value: Any, other: Any, share: float = PROMISE_SHARE, size: Any = 0) -> Any:
        high, low = (value, other)[:: self.direction]
        return clearly_exceeds(high, low, share, size)

    def largest_term(self, path: list[State]) -> Any:
        """The greatest finite score or bound along a path. Terms of that size may have cancelled in a sum."""
        sizes = [LEAST_TERM]
        for function, state in product((self.score, self.bound), path):
            with suppress(Exception):  # a score need only be defined for solutions
                sizes.append(abs(float(function(state))))
        return max(filter(isfinite, sizes))

    def require_bounded(self, path: list[State], value: Any, share: float = PROMISE_SHARE) -> None:
        """Check the bound at each state of the path to a solution with this value."""
        size = cache(partial(self.largest_term, path))
        for state in path if self.bound else ():
            most = measured(self.bound, "bound", state)
            if self.clearly_beats(value, most, share) and self.clearly_beats(value, most, share, size()):
                raise BrokenPromise(
                    f"the bound is wrong: it gives {quoted(most)} for {quoted(state)}, but the solution "
                    f"{quoted(path[-1])}, at or below that state, has the value {quoted(value)}"
                )


class BestSoFar(Findings):
    """The findings of branch and bound, which all its walks share."""

    def __init__(self, problem: Problem, objective: Objective) -> None:
        super().__init__()
        self.problem, self.objective, self.lock = problem, objective, threading.Lock()
        self.incumbent: Incumbent | None = None
        self.reached: dict[Any, Any] = {}
        """The best score that the interpreter has met for each key."""
        self.fronts = objective.dominance and Fronts(objective.dominance, objective.direction)
        """With `dominance`, what the interpreter keeps in place of `reached`."""
        if objective.bound:
            self.proved_bound = ProvedBound(objective.bound, objective.is_maximum, starts_of(problem))
        self.derived: dict[str, Any] = {}
        """A cache of values that are computed from the incumbent: its bookmark and its route."""
        self.pruned = deque[State](maxlen=MOST_PRUNED)
        """The last states that the interpreter has pruned by their bounds."""
        self.is_interpreted = True
        """Whether the interpreter has done all of the search, in this process."""
        self.gauges = Gauge(), Gauge()

    def offer(self, found: Incumbent) -> None:
        with self.lock:
            if self.incumbent is None or self.objective.beats(found.value, self.incumbent.value):
                self.incumbent, self.derived = found, {}

    def offer_path(self, path: list[State]) -> None:
        self.offer(Incumbent(measured(self.objective.score, self.objective.name, path[-1]), path.copy))

    def take(self, solutions: Iterable[State]) -> None:
        for solution in solutions:
            self.offer_path([solution])

    def saved(self) -> Any:
        from ..runtime.checkpoint.identity.bookmarks import bookmark

        if self.incumbent and "bookmark" not in self.derived:
            self.derived["bookmark"] = bookmark(self.problem, [*map(state_of, self.incumbent.path())])
        return self.derived.get("bookmark")

    hint = saved

    def merge(self, saved: Any) -> None:
        if saved and saved != self.derived.get("bookmark"):
            from ..runtime.checkpoint.identity.bookmarks import path_at

            self.is_interpreted = False
            self.offer_path(path_at(self.problem, saved))

    def inherit(self, earlier: Self) -> None:
        if earlier.incumbent:
            self.offer(earlier.incumbent)
        if self.proved_bound and earlier.proved_bound:
            self.proved_bound.tighten(earlier.proved_bound.value)

    @property
    def record(self) -> Any:
        return self.incumbent.value if self.incumbent else None

    def route(self, has_labels: bool) -> Route:
        """The moves to the incumbent."""
        assert self.incumbent
        if "route" not in self.derived:
            value, path, has_moves = self.incumbent
            is_own = has_moves or isinstance(self.problem, Puzzle)
            route = route_of(path()) if is_own else route_down(self.problem, path(), has_labels)
            if not is_own and self.objective.score(route[-1].state) != value:
                raise unlike_the_search(f"{quoted(route[-1].state)} does not have the value {quoted(value)}")
            self.derived["route"] = route
        return self.derived["route"]  # type: ignore[no-any-return]

    def best(self, facts: dict[str, Any], has_labels: bool) -> Best | None:
        if self.incumbent is None:
            return None
        try:
            fields = path_fields(self.route(has_labels))
        except Exception as error:  # an unfinished search cannot fall back, so `labels` gets the error
            fields = {"path": self.incumbent.path(), "_labels": error}
        fields["solution"] = fields["path"][-1]
        if isinstance(self.problem, Puzzle):
            fields |= {"path": None, "_labels": None}
        fields |= {"_functions": self.objective.functions}
        return Best(value=self.incumbent.value, problem=self.problem, **fields, **facts)

    def memory(self) -> int:
        parts: Any = zip(self.gauges, (self.reached.keys(), self.reached.values()))
        items = sum(gauge.read(len(part), reversed(part)) for gauge, part in parts)
        fronts = self.fronts.memory() if self.fronts else 0
        return super().memory() + items + fronts + 2 * sys.getsizeof(self.reached)


def path_down_to(last: Any) -> list[State]:
    """The path that ends at `last`. A walk keeps it as a linked list, so a new record need not copy it."""
    path = []
    while last:
        state, _, last = last
        path.append(state)
    return path[::-1]


class BranchAndBound(Backtrack):
    """A walk that does branch and bound in the interpreter."""

    findings: BestSoFar
    improved: tuple[Any, Any] | None = None
    """The value and the `trail` entry of this step's best solution, if that is a new record."""

    def __init__(self, tree: Tree, task: Task, above: Sequence[State] = ()) -> None:
        super().__init__(tree, task, above)
        self.trail: dict[int, Any] = {0: None}
        """The parent of the state at each depth, as (child, the tightest bound down to it, its parent)."""
        for depth, state in enumerate(self.ancestors()):
            self.trail[depth + 1] = state, None, self.trail[depth]

    def examiner(self) -> Callable[[State], object]:
        objective, goal, key = self.findings.objective, self.tree.problem.goal, self.tree.problem.key
        score, name, bound, beats = objective.score, objective.name, objective.bound, objective.beats
        reached, stack, trail, above = self.findings.reached, self.stack, self.trail, len(self.above) - 1
        record, fronts = self.findings.record, self.findings.fronts
        scores_all = bool(key or fronts)
        direction, prune = objective.direction, self.findings.pruned.append
        to_beat, self.improved = farthest_tie(record, direction), None

        def is_leaf(state: State) -> object:
            """Visit a state. An `int` needs neither a check nor a margin, and so saves those calls."""
            nonlocal record, to_beat
            ceiling = value = None
            child = self.as_given(state) if self.move else state
            if bound:
                if type(ceiling := bound(state)) is not int:
                    number_from("bound", ceiling, state)
                if record is not None and not beats(ceiling, to_beat):
                    prune(state)
                    return True
            if scores_all and type(value := score(state)) is not int:
                number_from(name, value, state)
            if fronts:
                if not fronts.admit(state, value):
                    return True
            elif key:
                future = key(state)
                try:
                    known = reached.get(future)
                except TypeError:
                    remembered(future)
                    raise
                if known is not None and not beats(
                    value, known if type(known) is int else farthest_tie(known, direction)
                ):
                    return True
                reached[future] = value
            parent = trail[depth := above + len(stack)]
            if bound and parent and parent[1] is not None and beats(ceiling, parent[1]):
                ceiling = parent[1]
            trail[depth + 1] = here = child, ceiling, parent
            if goal and not goal(state):
                return False
            self.found += 1
            if not scores_all and type(value := score(state)) is not int:
                number_from(name, value, state)
            if record is None or beats(value, record):
                record, to_beat, self.improved = value, farthest_tie(value, direction), (value, here)
                if bound and objective.clearly_beats(value, ceiling):
                    objective.require_bounded([*map(state_of, path_down_to(here))], value)
            return goal

        return is_leaf

    def may_go_deeper(self) -> bool:
        if not (may := super().may_go_deeper()) and self.findings.proved_bound:
            self.findings.proved_bound.note_cut(self.trail[len(self.above) + len(self.stack)][1])
        return may

    def memory(self) -> int:
        return super().memory() + len(self.trail) * TRAIL_BYTES

    def advance(self, budget: int) -> None:
        try:
            super().advance(budget)
        finally:
            if self.improved:
                value, last = self.improved
                has_moves = not self.tree.notes.is_compiled
                self.findings.offer(Incumbent(value, partial(path_down_to, last), has_moves))
