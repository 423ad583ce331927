"""The results that the verbs return."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, fields
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from math import inf
from numbers import Rational
from typing import Any, Literal, NamedTuple, TypeAlias

from .errors import Limit, Quoting, plural
from .problem import Cost, Problem, State, plain_number


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """Every result has the `problem`, its `nodes`, `seconds` and `overhead`, an `engine` and a `fallback`."""

    problem: Problem
    nodes: int
    """The number of states visited, including the start."""
    seconds: float
    """The time of the search that gave the answer, without loading or compiling."""
    overhead: float = field(default=0.0, compare=False)
    """The time outside that search: loading, compiling or trying to, and a search that was given up."""
    engine: str
    """`"native"` if compiled code did most of the search, else `"python"`."""
    fallback: str | None
    """The reason that the interpreter did work that compiled code was meant to do, or None."""

    def __repr__(self) -> str:
        own = [field.name for field in fields(self) if field.repr][len(fields(Result)) :]
        shown = ", ".join(
            f"{name}={Quoting(100).repr(getattr(self, name))}" for name in [*own, "nodes", "engine"]
        )
        return f"{type(self).__name__}({shown})"

    def _repr_html_(self) -> str:
        from .views.notebook import cell

        return cell(self)


NO_SEARCH: dict[str, Any] = {
    "nodes": 1,
    "seconds": 0.0,
    "overhead": 0.0,
    "engine": "python",
    "fallback": None,
}
"""The common fields of a result that needed no search, only a look at the start."""


@dataclass(frozen=True, kw_only=True, repr=False)
class PathResult(Result):
    """An answer with a `path`."""

    _labels: list[Any] | Exception | None = field(default=None, repr=False)
    """The labels; or the exception that was raised while a stopped search tried to find them."""

    @property
    def labels(self) -> list[Any] | None:
        """The label of each move along the path."""
        if isinstance(self._labels, Exception):
            raise self._labels
        path = self.path  # type: ignore[attr-defined]
        return None if path is None else self._labels or [None] * (len(path) - 1)


@dataclass(frozen=True, kw_only=True, repr=False)
class AnytimeResult(PathResult):
    """An answer from a search that improves its best solution and its bound as it goes."""

    _history: tuple[Any, ...] = field(default=(), repr=False, compare=False)
    """The best and the bound over time, as `search.history.Standing`."""
    _took_turns: bool = field(default=False, repr=False, compare=False)
    """Whether a beam took turns with the search that proves the answer."""


@dataclass(frozen=True, kw_only=True, repr=False)
class First(PathResult):
    """The result of `first`: a `solution`, the `path` to it, and the `labels` of the path's moves.

    All are None if there is no solution. A built-in puzzle gives no path.
    """

    solution: State | None
    path: list[State] | None = field(repr=False)
    _max_depth: int | None = field(default=None, repr=False)
    """The search's `max_depth`, which a replay needs to find the same solution."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Count(Result):
    """The result of `count`. The field `count` is the number of solutions."""

    count: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Counts(Count):
    """The result of `count` with `by`: the total `count` of solutions, and the `counts` for each value."""

    counts: dict[Any, int]
    """For each value that `by` gave, the number of solutions."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Best(AnytimeResult):
    """The result of `best`: the best `solution`, its score as `value`, the `path` to it and the `labels`.

    All are None if there is no solution. `optimal` is False only for the best so far of a stopped search.
    """

    value: Any
    solution: State | None
    path: list[State] | None = field(repr=False)
    optimal: bool = field(default=True, repr=False)
    """False if the search was stopped, so that this is only the best solution found until then."""
    _functions: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """The score, the bound and the dominance, by the names of their arguments. A replay needs them."""
    _search: Any = field(default="best", repr=False, compare=False)
    """The search of `trace` that shows the method, or None if it cannot be played again."""

    def __getstate__(self) -> dict[str, Any]:
        """A score is often a lambda. Only a replay needs it, so it does not keep a result from pickling."""
        import pickle

        try:
            pickle.dumps(self._functions)
        except Exception:
            promises = {name: True for name in ("bound", "dominance") if self._functions.get(name)}
            return vars(self) | {"_functions": promises, "_search": None}
        return vars(self)


class PathCount(Count):
    """The result of `count_paths`. The field `count` is the number of paths."""


class GroupedPathCount(Counts, PathCount):
    """The result of `count_paths` with `by`: the total `count` of paths, and the `counts` for each value."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Sample(Result):
    """The result of `sample`: the `solutions` that were drawn, with their `paths` and `labels`.

    `count` is the number of all the problem's solutions.
    """

    solutions: list[State]
    count: int
    paths: list[list[State]] | None = field(repr=False)
    """The path to each solution that was drawn. It is None for a built-in puzzle, and so is `labels`."""
    labels: list[list[Any]] | None = field(repr=False)
    """For each of those paths, the label of each move."""


class Range(NamedTuple):
    """An estimated `value`, with its 95% confidence interval from `low` to `high`."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Estimate(Result):
    """The result of `estimate`. Each of its own fields is a `Range`.

    `count` is the number of solutions. A full count would need `total_nodes` and `total_seconds`.
    """

    count: Range
    total_nodes: Range
    total_seconds: Range

    def __repr__(self) -> str:
        ranges = {"count": self.count, "total_seconds": self.total_seconds}
        rough = {name: ", ".join(f"{Decimal(n):.3g}" for n in numbers) for name, numbers in ranges.items()}
        return "Estimate(count=({count}), total_seconds=({total_seconds}))".format(**rough)


@dataclass(frozen=True, kw_only=True, repr=False)
class Shortest(PathResult):
    """The result of `shortest`: a `path` with the fewest moves, its `length`, and the moves' `labels`.

    All are None if no goal can be reached. After a breadth-first search from one end, `layers` has the number
    of states at each depth.
    """

    length: int | None
    path: Sequence[State] | None = field(repr=False)
    layers: list[int] | None = field(repr=False)
    _asked: Problem | None = field(default=None, repr=False, compare=False)
    """The problem with a target as its goal, for a replay."""


@dataclass(frozen=True, kw_only=True, repr=False)
class ShortestCount(Result):
    """The result of `count_shortest`: the `count` of the shortest paths, and their `length`."""

    count: int
    length: int | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Census(Result):
    """The result of `explore`: the `total` of reachable states, and in `layers` the number at each distance.

    `depth` is the greatest distance, and `farthest` has up to 100 of the states at that distance.
    """

    total: int
    depth: int
    layers: list[int]
    farthest: list[State] = field(repr=False)


@dataclass(frozen=True, kw_only=True, repr=False)
class Cheapest(AnytimeResult):
    """The result of `cheapest`: a `path` of least `cost`, its `length` in moves, and the moves' `labels`.

    All are None if no goal can be reached. `expanded` counts the states whose moves were made. `optimal` is
    False only for the best so far of a stopped search.
    """

    cost: Cost | None
    length: int | None
    path: list[State] | None = field(repr=False)
    expanded: int
    optimal: bool = field(default=True, repr=False)
    """False if the search was stopped, so that this is only the cheapest path found until then."""
    _heuristic: Any = field(default=None, repr=False, compare=False)
    _dominance: Any = field(default=None, repr=False, compare=False)
    _method: str = field(default="auto", repr=False, compare=False)
    _prices: list[Cost] | None = field(default=None, repr=False, compare=False)
    """The cost of each move. A replay needs this, and the three fields above."""


@dataclass(frozen=True, kw_only=True, repr=False)
class CheapestPaths(Result):
    """The result of `cheapest_paths`: the least `cost`, the `count` of such paths, and their `states`.

    Iterate over the result to get each path, as a list of states.
    """

    cost: Cost | None
    count: int
    _paths: Callable[[], Iterator[list[State]]] = field(repr=False, compare=False)
    _states: Callable[[], Collection[State]] = field(repr=False, compare=False)

    def __iter__(self) -> Iterator[list[State]]:
        return self._paths()

    @cached_property
    def states(self) -> Collection[State]:
        """The states that lie on any of the paths: a frozenset, or a list if they are not hashable."""
        return self._states()


@dataclass(frozen=True, kw_only=True)
class Partial:
    """The progress of a search so far. It is never a final answer.

    Every search gives `nodes`, `seconds` and `memory`. Backtracking adds `found` and `share`. Breadth-first
    search adds `layers` and `disk`. A search for an optimum adds `best`, `gap`, and `cost` or `bound`.
    """

    nodes: int
    seconds: float
    found: int | None = None
    """Backtracking: the solutions met so far."""
    layers: list[int] | None = None
    """Breadth-first search: the sizes of the finished layers."""
    share: float | None = None
    """Backtracking: the fraction of the tree that is done, if sibling subtrees have equal sizes."""
    memory: int = 0
    """Bytes in use, roughly."""
    cost: Cost | None = None
    """A search by cost, or from both ends: no path to a goal is cheaper than this."""
    best: Best | Cheapest | None = None
    """`best` and `cheapest`: the best result so far, which is not proved to be `optimal`."""
    bound: Any = None
    """`best` with a `bound`: no solution has a better value than this."""
    disk: int = 0
    """Bytes that a breadth-first search keeps in the folder `disk`."""

    @property
    def gap(self) -> float | None:
        """How far the best so far may be from the optimum, from 0 to 1. It is None if either is unknown."""
        value, bound = self._bracket
        return None if value is None or bound is None else relative_gap(value, bound)

    @property
    def _bracket(self) -> tuple[Any, Any]:
        """The cost or value of the best so far, and the bound. The optimum lies between them."""
        value: Any = self.best and (self.best.value if isinstance(self.best, Best) else self.best.cost)
        if self.cost is None:
            return value, self.bound
        return value, self.cost if value is None else min(value, self.cost)


def relative_gap(value: Any, bound: Any) -> float:
    """The difference of two numbers over the size of the larger, or 1 if that is more or is not finite."""
    value, bound = plain_number(value), plain_number(bound)
    if value == bound:
        return 0.0
    if value in (inf, -inf) or bound in (inf, -inf):
        return 1.0
    value, bound = as_fraction(value), as_fraction(bound)
    return min(float(abs(value - bound) / max(abs(value), abs(bound))), 1.0)


def as_fraction(number: Any) -> Fraction:
    """A finite number as a `Fraction`, which mixes with any other, and never overflows."""
    return Fraction(number if isinstance(number, Rational | Decimal) else float(number))


class Stopped(Exception):
    """A search met a limit: `reason` names the option, and `partial` says how far it came.

    >>> from unmaze import Problem, Stopped, explore
    >>> try:
    ...     explore(Problem(1, lambda n: [2 * n, 2 * n + 1]), max_depth=3)
    ... except Stopped as stop:
    ...     print(stop.reason, stop.partial.layers)
    max_depth [1, 2, 4, 8]
    """

    def __init__(self, reason: str, partial: Partial, detail: str) -> None:
        super().__init__(reason, partial, detail)
        self.reason = reason
        self.partial = partial

    def __str__(self) -> str:
        return f"stopped by {self.reason} after {plural(self.partial.nodes, 'node')}: {self.args[2]}"


def stopped_before_start(limit: Limit) -> Stopped:
    """The exception for a limit that is reached while the search is being set up."""
    return Stopped(limit.reason, Partial(nodes=0, seconds=0.0, found=0), limit.detail)


Kind: TypeAlias = Literal[
    "step in", "dead end", "step back", "pruned", "record", "dequeue", "enqueue", "already seen", "solution",
    "dominated", "new pass", "kept", "dropped",
]  # fmt: skip


class Event(NamedTuple):
    """One step of a traced search: the `kind` of step, the `state`, and the state's `depth`.

    >>> from unmaze import Queens, trace
    >>> next(trace(Queens(4)))
    Event(kind='step in', state=(), depth=0)
    """

    kind: Kind
    state: State
    depth: int

    @property
    def cost(self) -> Cost | None:
        """In a search by cost, the cost of the path by which the state is reached. Otherwise None.

        >>> from unmaze import Move, Problem, trace
        >>> problem = Problem(0, lambda n: [Move(n + 1, cost=5)], goal=lambda n: n == 2)
        >>> [event.cost for event in trace(problem, "cheapest") if event.kind == "dequeue"]
        [0, 5, 10]
        """
        return None

    @property
    def label(self) -> Any:
        """In a step that arrives at a state, the label of the move. Otherwise None.

        >>> from unmaze import Move, Problem, trace
        >>> problem = Problem(0, lambda n: [Move(n + 1, label="up")], goal=lambda n: n == 2)
        >>> [event.label for event in trace(problem) if event.kind == "step in"]
        [None, 'up', 'up']
        """
        return getattr(self, "_label", None)


class CostEvent(Event):
    """A step of a search by cost. As a tuple it has the same three items as any other `Event`."""

    cost: Cost = 0
    """The cost of the path by which the state is reached."""
    _entry: tuple[Cost, Cost, int]
    """The state's priority in the queue: (cost plus heuristic, heuristic, the state's number)."""
    _unrounded: float | None = None
    """The heuristic's own value, if the search has rounded it down to add it to a whole cost."""

    def __repr__(self) -> str:
        return f"{Event._make(self)!r}"[:-1] + f", cost={self.cost!r})"


class PruningEvent(Event):
    """A step of branch and bound, of a beam, or of a search with dominance. As a tuple it is an `Event`."""

    cost: Cost | None = None
    bound: Any = None
    """The state's bound; or in a search by cost, its cost plus the heuristic."""
    value: Any = None
    """The score or the cost of a solution, or of a dominated state."""
    record: Any = None
    """The value of the best solution before this step."""
    width: int | None = None
    """The number of states that a beam keeps of each layer, in this pass."""
    _node: Any
    _dominator: Any
    """The tracer's nodes: this state's, and that of the state which dominates it, if any."""
    _priority: tuple[Cost, Cost] | None
    _search: Literal["best", "best-first", "beam"]
    _aim: str
    """One of "maximize", "minimize" and "cost"."""

    @property
    def dominator(self) -> State | None:
        """For a dominated state, the earlier state that is at least as good."""
        return self._dominator and self._dominator.state

    def __repr__(self) -> str:
        return repr(Event._make(self))


class Trace(Iterator[Event]):
    """An iterator over the steps of a search. Drawing it runs the search again, and consumes no steps."""

    def __init__(self, problem: Problem, begin: Callable[[], Iterator[Event]]) -> None:
        self.problem, self._again, self._events = problem, begin, begin()

    def __next__(self) -> Event:
        return next(self._events)

    def __repr__(self) -> str:
        return f"<trace of {self.problem!r}>"

    def _repr_html_(self) -> str:
        from .views.notebook import cell

        return cell(self)
