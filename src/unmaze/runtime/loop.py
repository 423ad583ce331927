"""The one loop: it gives every search its choice of engine, its limits, its clock and its watchers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from math import inf
from time import perf_counter
from typing import Any, Generic, Protocol, Self, TypeVar

from ..errors import InputError, Limit, NotCompiled, Outgrown, Restart, Stopped, plural
from ..results import Best, Partial
from .address_space import Watch, lack_of_room_to_compile
from .memory import out_of_memory
from .options import Options
from .progress import Progress
from .search import UNLIMITED, Search
from .setup import out_of_time

S = TypeVar("S", bound=Search)

TRIAL_SECONDS = 0.15
"""How long the interpreter tries before the search starts again in compiled code."""
WEIGHING_SECONDS = 0.02
SURELY_FITS = 1 << 24
MOST_RESTARTS = 5


class Watcher(Protocol):
    def stepped(self, run: "Run[Any]") -> None: ...

    def close(self) -> None: ...


class Run(Generic[S]):
    """One call of a verb.

    `make(native, the search before)` gives its search, and `large` skips the interpreter's trial.
    """

    search: S

    def __init__(self, options: Options, make: Callable[[bool, S | None], S], large: bool = False) -> None:
        self.options, self.make = options, make
        self.progress = Progress(options.progress)
        self.watchers: list[Watcher] = [self.progress]
        self.fallback: str | None = None
        self.deadline = inf if options.timeout is None else perf_counter() + options.timeout
        self.watch = Watch()
        self.seconds = self.overhead = 0.0
        self.restarts = 0
        self.on_trial = options.engine == "auto" and not large
        if options.engine == "python" or self.on_trial or not self.go_native():
            self.start(make(False, None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as stack:
            stack.callback(self.search.close)
            for watcher in reversed(self.watchers):
                stack.callback(watcher.close)

    def start(self, search: S) -> None:
        if getattr(self, "search", search) is not search:
            self.search.close()
        self.overhead += self.seconds
        self.turn_to(search, 0.0)

    def turn_to(self, search: S, seconds: float) -> None:
        self.search, self.seconds, self.weighed_at, self.memory = search, seconds, 0.0, 0

    def go_native(self) -> bool:
        began, was_on_trial, self.on_trial = perf_counter(), self.on_trial, False
        try:
            if lack := lack_of_room_to_compile():
                raise NotCompiled(lack.detail) if was_on_trial else lack
            self.start(self.compiled())
            self.deadline -= self.search.notes.setup
        except NotCompiled as why:
            if self.options.engine == "native":
                raise InputError(f"this problem does not compile: {why}") from None
            self.fallback = str(why)
        except Exception as error:
            if not (limit := self.watch.limit_behind(error)):
                raise
            raise Stopped(limit.reason, Partial(nodes=0, seconds=0.0, found=0), limit.detail) from None
        self.exclude(perf_counter() - began)
        return self.fallback is None

    def compiled(self) -> S:
        while True:
            with suppress(Outgrown):  # it has learnt something for the next attempt
                return self.make(True, getattr(self, "search", None))

    def exclude(self, seconds: float) -> None:
        """Compiling is not searching."""
        self.deadline += seconds
        self.overhead += seconds

    def fall_back(self, reason: str) -> None:
        self.fallback = self.fallback or reason
        self.start(self.make(False, self.search))

    def step(self) -> None:
        """Advance the search by a moment's work. It may be another search afterwards."""
        with self.stepping() as nodes_left:
            self.search.advance(nodes_left)

    @contextmanager
    def stepping(self) -> Iterator[int]:
        """Around a moment's work, which is told how many nodes the limits allow."""
        try:
            nodes_left = self.nodes_left()
            began = perf_counter()
            yield nodes_left
        except NotCompiled as why:
            if not (isinstance(why, Outgrown) and self.go_native()):
                self.fall_back(str(why))
            return
        except Restart as restart:
            self.restarts += 1
            try:
                if self.restarts > MOST_RESTARTS:
                    raise restart.limit from None
                self.start(self.make(self.search.engine == "native", None))
            except (Limit, Restart):
                raise self.stopped(restart.limit) from None
            return
        except Exception as error:
            if not (limit := self.watch.limit_behind(error)):
                raise
            raise self.stopped(limit) from None
        compiling, self.search.notes.compiling = self.search.notes.compiling, 0.0
        self.seconds += max(0.0, perf_counter() - began - compiling)
        self.exclude(compiling)
        for watcher in self.watchers:
            watcher.stepped(self)

    def stopped(self, limit: Limit) -> Stopped:
        advice = self.search.memory_advice if limit.reason == "memory" else ""
        return Stopped(limit.reason, self.partial(), limit.detail + advice)

    def finish(self, enough: Callable[[S], object] = lambda search: False) -> S:
        with self:
            while not self.search.done and not enough(self.search):
                self.step()
        return self.search

    def nodes_left(self) -> int:
        """How many more nodes the limits allow, if they allow any."""
        options = self.options
        if perf_counter() >= self.deadline:
            raise out_of_time(options.timeout or 0)
        if self.search.nodes >= (options.max_nodes or inf):
            raise Limit("max_nodes", f"no answer within {plural(options.max_nodes or 0, 'node')}")
        if self.seconds >= self.weighed_at + min(WEIGHING_SECONDS, self.weighed_at):
            self.weighed_at, self.memory = self.seconds, self.search.memory()
            is_much = self.memory > (options.memory or SURELY_FITS) and not options.client
            if is_much and self.memory > options.memory_limit:
                raise out_of_memory(self.memory, options.memory_limit)
        if self.on_trial and self.has_tried_enough():
            self.go_native()
        return options.max_nodes - self.search.nodes if options.max_nodes else UNLIMITED

    def has_tried_enough(self) -> bool:
        return self.seconds > TRIAL_SECONDS

    def effort(self) -> dict[str, Any]:
        """The nodes and seconds so far, with those of the runs that this one resumes."""
        search = self.search
        return {
            "nodes": search.earlier_nodes + search.nodes,
            "seconds": search.earlier_seconds + self.seconds,
        }

    def partial(self) -> Partial:
        best = self.search.best(self.facts())
        if isinstance(best, Best):
            best = replace(best, optimal=False)
        return Partial(**self.effort(), memory=self.memory, best=best, **self.search.figures())

    def facts(self) -> dict[str, Any]:
        """The fields that every result has, but for the problem."""
        notes = self.search.notes
        return {
            **self.effort(),
            "overhead": self.overhead,
            "engine": "python" if notes.is_mostly_python else self.search.engine,
            "fallback": self.fallback or notes.fallback,
        }
