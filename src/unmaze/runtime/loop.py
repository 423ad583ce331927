"""The one loop: it gives every search its choice of engine, its limits and its clock."""

from collections.abc import Callable
from math import inf
from time import perf_counter
from typing import Any, Generic, TypeVar

from ..errors import InputError, Limit, NotCompiled, Stopped
from ..results import Partial
from .options import Options
from .search import Pace, Search

S = TypeVar("S", bound=Search)

TRIAL_SECONDS = 0.15
"""How long the interpreter tries before the search starts again in compiled code."""


class Run(Generic[S]):
    """One call of a verb. `make(native)` gives its search, and `large` skips the interpreter's trial."""

    search: S

    def __init__(self, options: Options, make: Callable[[bool], S], large: bool = False) -> None:
        self.options, self.make = options, make
        self.fallback: str | None = None
        self.deadline = inf if options.timeout is None else perf_counter() + options.timeout
        self.on_trial = options.engine == "auto" and not large
        if options.engine == "python" or self.on_trial or not self.go_native():
            self.start(make(False))

    def start(self, search: S) -> None:
        self.search, self.seconds, self.pace = search, 0.0, Pace()

    def go_native(self) -> bool:
        began = perf_counter()
        try:
            self.start(self.make(True))
        except NotCompiled as why:
            if self.options.engine == "native":
                raise InputError(f"this problem does not compile: {why}") from None
            self.fallback = str(why)
        self.on_trial = False
        self.deadline += perf_counter() - began  # compiling is not searching
        return self.fallback is None

    def step(self) -> None:
        """Advance the search by a moment's work. It may be another search afterwards."""
        try:
            budget = self.budget()
            began = perf_counter()
            self.search.advance(budget)
        except Limit as limit:
            raise Stopped(limit.reason, self.partial(), limit.detail) from None
        except NotCompiled as why:
            self.fallback = str(why)
            self.start(self.make(False))
            return
        compiling, self.search.notes.compiling = self.search.notes.compiling, 0.0
        seconds = perf_counter() - began - compiling
        self.deadline += compiling
        self.seconds += seconds
        self.pace.took(seconds)

    def finish(self) -> S:
        while not self.search.done:
            self.step()
        return self.search

    def budget(self) -> int:
        """The size of the next step, if the limits allow one."""
        if perf_counter() >= self.deadline:
            raise Limit("timeout", f"no answer within {self.options.timeout:g} s")
        most = self.options.max_nodes
        if most is not None and self.search.nodes >= most:
            raise Limit("max_nodes", f"no answer within {most:,} nodes")
        if self.on_trial and self.seconds > TRIAL_SECONDS:
            self.go_native()
        return self.pace.budget if most is None else min(self.pace.budget, most - self.search.nodes)

    def partial(self) -> Partial:
        return Partial(nodes=self.search.nodes, seconds=self.seconds, **self.search.figures())

    def facts(self) -> dict[str, Any]:
        """The fields that every result has, but for the problem."""
        return {
            "nodes": self.search.nodes,
            "seconds": self.seconds,
            "engine": self.search.engine,
            "fallback": self.fallback or self.search.notes.fallback,
        }
