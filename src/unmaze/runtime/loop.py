"""The loop that runs every search: it chooses the engine, checks limits, keeps time and calls watchers."""

import functools
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from math import inf
from time import perf_counter, thread_time
from typing import Any, Generic, Protocol, Self, TypeVar

from ..errors import (
    BrokenPromise,
    InputError,
    Limit,
    NotCompiled,
    Outgrown,
    Restart,
    Unsettled,
    plural,
    quoted,
)
from ..results import Partial, Stopped, stopped_before_start
from .address_space import Watch, lack_of_room_to_compile
from .frames import is_from_users_code
from .memory import fewer_collections, out_of_memory
from .options import Options
from .progress import Progress
from .search import MANY_CHILDREN, UNLIMITED, Search
from .setup import out_of_time

S = TypeVar("S", bound=Search)
T = TypeVar("T")

TRIAL_SECONDS = 0.05
"""How long the interpreter tries before the search starts again in compiled code."""
WEIGHING_SECONDS, WEIGHING_SHARE = 0.02, 0.01
"""Memory is measured this often; but with no `memory`, in at most this fraction of the time."""
MOST_RESTARTS = 5
FIRST_NODES = 1000
"""With no `timeout` or `memory`, lists of children are measured only for this many nodes, to save time."""
SAVING_SECONDS = 3.0
"""How long past `timeout` a user's function may hold up the last save of a checkpoint."""


class Watcher(Protocol):
    """An object that a run notifies after each step and at its end, such as a progress bar or checkpoint."""

    def stepped(self, run: "Run[Any]") -> None: ...

    def close(self) -> None: ...


class Run(Generic[S]):
    """Drives the search for one call of a verb.

    `make(native, before)` makes a search to follow `before`, if any. `large` skips the interpreter's trial.
    """

    search: S

    def __init__(self, options: Options, make: Callable[[bool, S | None], S], large: bool = False) -> None:
        self.options, self.make = options, make
        self.progress = Progress(options.progress)
        self.watchers: list[Watcher] = [self.progress]
        self.fallback: str | None = None
        self.deadline = inf if options.timeout is None else perf_counter() + options.timeout
        self.watch = Watch()
        self.seconds = self.overhead = self.preparation = 0.0
        self.restarts = 0
        self.failure: Exception | None = None
        """The error in compiled code that made the interpreter restart the search, if any."""
        self.can_begin_again = True
        options.watchdog.run = self
        self.on_trial = options.engine == "auto" and not large
        if options.engine == "python" or self.on_trial or not self.go_native():
            self.start(make(False, None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.options.watchdog.grace = SAVING_SECONDS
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
        if getattr(self, "search", search) is not search and not self.failure:
            search.inherit(self.search)
        self.search, self.seconds, self.weighing_due, self.memory = search, seconds, 0.0, 0
        is_pressing = self.options.memory or search.engine != "python"
        self.weighed_nodes, self.next_weighing = search.nodes, search.nodes if is_pressing else UNLIMITED
        # With a strong reference, the search's memory would wait for the garbage collector.
        search.notes.require_room = functools.partial(Run.require_room, weakref.proxy(self))

    def go_native(self) -> bool:
        began, was_on_trial, self.on_trial = perf_counter(), self.on_trial, False
        try:
            if lack := lack_of_room_to_compile():
                raise NotCompiled(lack.detail) if was_on_trial else lack
            self.start(self.compiled())
            self.deadline -= self.search.notes.setup
            self.search.notes.compiling = 0.0  # all of this is excluded below
        except Exception as error:
            if limit := self.watch.limit_behind(error):
                raise stopped_before_start(limit) from None
            if isinstance(error, InputError | Stopped) or (is_from_users_code(error) and not was_on_trial):
                raise
            if self.options.engine == "native":
                raise InputError(f"this problem does not compile: {reason_for(error)}") from None
            self.fallback = reason_for(error)
        self.exclude(perf_counter() - began)
        return self.fallback is None

    def compiled(self) -> S:
        while True:
            with suppress(Outgrown):  # the next attempt uses what this one has learnt
                return self.make(True, getattr(self, "search", None))

    def exclude(self, seconds: float) -> None:
        """Count these seconds of compiling as overhead, and not towards `timeout`."""
        self.deadline += seconds
        self.overhead += seconds

    def count_preparation(self, seconds: float) -> None:
        """Count these seconds, spent before the run was made, towards `timeout` and `.overhead`."""
        self.deadline -= seconds
        self.preparation += seconds

    def fall_back(self, reason: str) -> None:
        """Go on in the interpreter. After a failure, nothing that compiled code has found is used."""
        self.fallback = self.fallback or reason
        self.start(self.make(False, None if self.failure else self.search))

    def step(self) -> None:
        """Advance the search briefly. `self.search` may be another object afterwards."""
        with self.stepping() as nodes_left:
            self.search.advance(nodes_left)

    @contextmanager
    def stepping(self) -> Iterator[int]:
        """Wrap one step: yield the number of nodes that the limits allow, then time it and handle errors."""
        try:
            nodes_left = self.nodes_left()
            began = perf_counter()
            yield nodes_left
        except Unsettled as why:
            self.recover(why, may_be_spurious=True)
            return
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
            self.recover(error, self.may_be_spurious(error))
            return
        self.options.watchdog.note_step()
        compiling, self.search.notes.compiling = self.search.notes.compiling, 0.0
        self.seconds += max(0.0, perf_counter() - began - compiling)
        self.exclude(compiling)
        for watcher in self.watchers:
            watcher.stepped(self)

    def may_be_spurious(self, error: Exception) -> bool:
        """Whether the interpreter might not meet this error or limit, which a compiled step has met."""
        search = self.search
        if limit := self.watch.limit_behind(error):
            is_cycle = limit.reason == "max_depth" and self.options.max_depth is None
            is_endless = search.is_depth_first and (is_cycle or limit.reason == "memory")
            return is_endless and search.notes.is_reordered
        is_users = isinstance(error, InputError) or is_from_users_code(error)
        # Compiled code leaves the user's caches empty, so a node that it leaves to Python may recurse deeper.
        return search.notes.is_reordered or isinstance(error, RecursionError) or not is_users

    def recover(self, error: Exception, may_be_spurious: bool) -> None:
        """Search again in the interpreter if the error may be spurious; else raise its public form."""
        if isinstance(error, BrokenPromise):
            raise InputError(*error.args) from None
        self.options.watchdog.note_step()
        if may_be_spurious and self.search.notes.is_compiled and self.can_begin_again:
            self.can_begin_again = False
            self.failure = error.with_traceback(None) if isinstance(error, Limit) else error
            self.fall_back(reason_for(error))
        elif limit := self.watch.limit_behind(error):
            raise self.stopped(limit) from None
        elif isinstance(error, NotCompiled):
            raise InputError(f"compiled code cannot go on, so use engine='python': {error}") from None
        else:
            raise error

    def stopped(self, limit: Limit) -> Stopped:
        advice = self.search.memory_advice if limit.reason == "memory" else ""
        return Stopped(limit.reason, self.partial(), limit.detail + advice)

    def finish(self, enough: Callable[[S], object] = lambda search: False) -> S:
        return self.answer(lambda search: search, enough)

    def answer(self, conclude: Callable[[S], T], enough: Callable[[S], object] = lambda search: False) -> T:
        """Finish the search, and return `conclude(search)`. `conclude` may run the user's functions."""
        with self, self.keeping_the_best(), fewer_collections():
            while True:
                self.search_until(enough)
                began = perf_counter()
                try:
                    return conclude(self.search)
                except Exception as error:
                    self.recover(error, not self.watch.limit_behind(error))
                finally:
                    if self.search.notes.is_compiled:
                        self.overhead += perf_counter() - began
                    else:
                        self.seconds += perf_counter() - began

    @contextmanager
    def keeping_the_best(self) -> Iterator[None]:
        """Give a Ctrl-C the search's `partial`, if it has a best solution, before the search is closed."""
        try:
            yield
        except KeyboardInterrupt as interrupt:
            with suppress(Exception):  # a step is half done, and no fault of that may hide the interrupt
                if self.search.best(self.facts()):
                    interrupt.partial = self.partial()  # type: ignore[attr-defined]
            raise

    def search_until(self, enough: Callable[[S], object]) -> None:
        while not self.search.done and not enough(self.search):
            self.step()

    def nodes_left(self) -> int:
        """The number of nodes that the next step may visit. Raises `Limit` if a limit is reached."""
        options, nodes = self.options, self.search.nodes
        self.require_time()
        if nodes >= (options.max_nodes or inf):
            raise Limit("max_nodes", f"no answer within {plural(options.max_nodes or 0, 'node')}")
        if self.seconds > self.weighing_due or nodes >= self.next_weighing:
            self.weigh()
        if self.on_trial and self.has_tried_enough():
            self.go_native()
            self.weigh()
        self.search.notes.deadline = self.deadline
        left = min(options.max_nodes or UNLIMITED, self.next_weighing)
        return UNLIMITED if left == UNLIMITED else left - self.search.nodes

    def require_time(self) -> None:
        if perf_counter() >= self.deadline + self.search.notes.compiling:
            raise out_of_time(self.options.timeout or 0)

    def weigh(self) -> None:
        """Check the memory. If the user gave a limit, also decide when the interpreter must check again."""
        options, search, before = self.options, self.search, self.memory
        nodes, self.weighed_nodes = search.nodes - self.weighed_nodes, search.nodes
        began, self.memory, self.next_weighing = thread_time(), search.memory(), UNLIMITED
        rest = 0.0 if options.memory else (thread_time() - began) / WEIGHING_SHARE
        self.weighing_due = self.seconds + max(min(WEIGHING_SECONDS, self.seconds), rest)
        while not options.has_room_for(self.memory) and search.shed():
            self.memory = before = search.memory()
        self.require_memory(self.memory)
        if options.memory and search.engine == "python" and not options.client:
            affordable = (options.memory - self.memory) * nodes // max(self.memory - before, 1)
            self.next_weighing = search.nodes + 8 + min(affordable, search.nodes)
            largest = 8 * self.memory // search.nodes if search.nodes > 1 else options.memory
            search.notes.most_unweighed = max(2, min(MANY_CHILDREN, options.memory // max(largest, 1)))
        elif options.timeout is None and search.nodes > FIRST_NODES:
            search.notes.most_unweighed = UNLIMITED

    def require_room(self, size: int) -> None:
        """Check the limits within a step, since one state's children may be enough to exceed them."""
        self.require_time()
        self.require_memory(self.memory + size)

    def require_memory(self, needed: int) -> None:
        options = self.options
        if not (options.client or options.has_room_for(needed)):
            raise out_of_memory(needed, options.memory_limit)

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
        search = self.search
        bound = search.value_bound()  # first, so that the history of the best so far ends in this bound
        if best := search.best(self.facts()):
            best = replace(best, optimal=False)
        return Partial(**self.effort(), memory=self.memory, best=best, bound=bound, **search.figures())

    def facts(self) -> dict[str, Any]:
        """The fields that every result has, but for the problem."""
        notes = self.search.notes
        return {
            **self.effort(),
            "overhead": self.overhead + self.preparation,
            "engine": "python" if notes.is_mostly_python else self.search.engine,
            "fallback": self.fallback or notes.fallback,
        }


def reason_for(error: Exception) -> str:
    """The `fallback` message for an error that made the interpreter take over."""
    if isinstance(error, NotCompiled):
        return str(error)
    if isinstance(error, Limit):
        return "compiled code went down a path without end, in another order than Python's"
    if isinstance(error, InputError | RecursionError) or is_from_users_code(error):
        return f"compiled code met {quoted(error)}, where Python might not"
    return f"a fault in unmaze ({type(error).__name__}: {error}): please report it"
