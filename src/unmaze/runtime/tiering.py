"""`engine="auto"` on a user's problem: the interpreter's search is kept until compiled code is far ahead.

The *trial* is the interpreter's search, which may end at any moment.
The time spent on other work is kept within an *allowance*, which grows with the trial's time.
The trial goes on while compiling waits for more allowance, and while LLVM works in another process.
Compiled code then searches again from the start, and must prove to be quicker.
"""

import gc
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from math import inf
from time import perf_counter, process_time

from ..compiler.pauses import NEVER, Pauses, Unwinding, pausing
from .loop import SURELY_FITS, TRIAL_SECONDS, Run, S
from .options import Options
from .profile import Profile
from .progress import QUIET_SECONDS

ALLOWANCE, SHARE = 0.4, 0.15
"""The allowance is this many seconds, plus this fraction of the interpreter's time."""
OVERDRAFT = 0.5
"""The seconds by which compiling may exceed the allowance, since a delay costs a long search far more."""
LARGE_TABLES, RESERVE = 0.08, 0.15
"""If reading tables takes `LARGE_TABLES` seconds, there is no overdraft, and `RESERVE` seconds of the
allowance are kept for compiled code to catch up.
"""
LOADING = 4.5
"""Importing the compiler takes about this many times as long as importing llvmlite."""
SHORT_TRIAL = 0.02
"""The trial's seconds if the call was long in the script's last run: enough to find sample states."""
WARMING_UP = 0.1
"""Compiled code's first seconds, which are ignored in judging its speed; fewer if it relies on Python."""
WORTHWHILE = 1.5
"""The factor by which compiled code must be quicker, for as long as it is behind the trial."""
FAR_AHEAD = 20
"""The trial is closed once compiled code, if free of side effects, has this many times its nodes."""
NO_QUICKER = "compiled code was no quicker than Python"
TOO_LATE = "the search ended before compiling did"


class Overtaken(Unwinding):
    """Abandons compiling, since the trial has finished, or has raised the error that is in `__cause__`."""


class Postponed(Unwinding):
    """Abandons compiling until later, since `solutions` cannot yield to its caller from within a pause."""


class TieredRun(Run[S], Pauses):
    """A run that begins in the interpreter, compiles within an allowance, and keeps the quicker engine."""

    def __init__(
        self,
        options: Options,
        make: Callable[[bool, S | None], S],
        profile: Profile,
        has_large_table: Callable[[], bool],
        empty_caches: Collection[object],
    ) -> None:
        self.profile, self.has_large_table = profile, has_large_table
        self.began_empty = empty_caches
        self.began = self.resumed = perf_counter()
        self.trial: S | None = None
        self.is_over: Callable[[], object] | None = None
        """The test for the end of the search, or None in `solutions`, whose caller drives the steps."""
        self.is_due: Callable[[], object] = lambda: True
        self.lost = self.native_seconds = 0.0
        self.has_waited = self.holds_collector = False
        self.overdraft, self.reading, self.searched = OVERDRAFT, 0.0, 0.0
        self.marks = [(0, 0.0)]
        """The trial's nodes and seconds after each step."""
        super().__init__(options, make)
        self.trial = self.search

    def __exit__(self, *_: object) -> None:
        self.end_trial()
        self.is_over = None
        super().__exit__()

    def search_until(self, enough: Callable[[S], object]) -> None:
        def is_over() -> object:
            return self.search.done or enough(self.search)

        self.is_over, failure = is_over, None
        self.empty_caches = self.began_empty  # `solutions` skips this: its reader may change a global
        try:
            while not is_over():
                self.step()
        except Overtaken as overtaken:
            self.fallback = TOO_LATE if self.seconds > QUIET_SECONDS else None
            failure = overtaken.__cause__
        finally:
            self.overhead = 0.0 if self.on_trial else max(0.0, perf_counter() - self.began - self.seconds)
        if failure:
            raise failure
        if not self.on_trial:
            nodes, seconds = self.marks[-1]
            is_long = seconds * self.search.nodes > TRIAL_SECONDS * nodes
            self.profile.record(is_long and self.search.engine == "native")

    def has_tried_enough(self) -> bool:
        is_shortened = self.is_over and self.seconds > SHORT_TRIAL and self.profile.was_long
        return bool(is_shortened) or super().has_tried_enough()

    def step(self) -> None:
        search, trial, seconds, used = self.search, self.trial, self.seconds, process_time()
        if trial is None or search is trial:
            super().step()
            if self.search is trial:
                self.marks.append((trial.nodes, self.seconds))
        elif search.nodes > FAR_AHEAD * trial.nodes and not search.notes.may_have_effects:
            self.end_trial()
        elif not self.trial_is_quicker(trial, search):
            with self.charging():
                super().step()
            # Count at most the CPU time, so that a stall of the machine does not make the code look slow.
            self.native_seconds += max(0.0, min(self.seconds - seconds, process_time() - used))
        elif trial.nodes >= search.nodes or search.notes.may_have_effects:
            self.fall_back(search.notes.fallback or NO_QUICKER)
        else:
            self.interpret(lambda: trial.nodes >= search.nodes or not self.trial_is_quicker(trial, search))
            if self.is_short_of_memory():
                self.end_trial()

    def trial_is_quicker(self, trial: S, native: S) -> bool:
        """Whether the trial is quicker. Past its last node this is a guess: later nodes may be slower."""
        seconds = self.native_seconds - WARMING_UP / (4 if native.notes.fallback else 1)
        if (at := bisect_right(self.marks, (native.nodes, inf))) < len(self.marks):
            return self.marks[at][1] < WORTHWHILE * seconds
        return self.marks[-1][1] * native.nodes < trial.nodes * seconds

    # Changes of engine

    def go_native(self) -> bool:
        if not self.is_due():
            return False
        began = perf_counter()
        self.note_progress()
        try:
            with self.charging(), self.without_collector():
                is_native = super().go_native()
        except Postponed:
            self.on_trial = True
            self.exclude(perf_counter() - began)
            return False
        if self.search is self.trial:
            self.end_trial()
        return is_native

    def compiled(self) -> S:
        if self.has_large_table():
            self.overdraft = 0.0
        began = perf_counter()
        import_module("llvmlite.binding")
        self.wait_for(LOADING * (perf_counter() - began))
        return super().compiled()

    def start(self, search: S) -> None:
        seconds, self.native_seconds = self.seconds, 0.0
        if self.is_over is None:
            self.trial, self.is_due, self.seconds = None, lambda: True, 0.0
            super().start(search)
            self.seconds = seconds
        elif (
            self.trial
            and self.search is self.trial
            and (search.notes.may_have_effects or not self.is_short_of_memory())
        ):
            self.turn_to(search, 0.0)
        else:
            if self.trial and self.search is self.trial:
                self.trial = None
            super().start(search)

    def fall_back(self, reason: str) -> None:
        if self.trial is None:
            return super().fall_back(reason)
        self.search.close()
        self.turn_to(self.trial, self.marks[-1][1])
        self.fallback, self.trial = self.fallback or reason, None

    def end_trial(self) -> None:
        if self.trial and self.trial is not self.search:
            self.trial.close()
        self.trial, self.is_due = None, lambda: True

    def is_short_of_memory(self) -> bool:
        """Whether the interpreter holds memory that compiled code may need."""
        held = 4 * self.trial.memory() if self.trial else 0
        return held > (self.options.memory or SURELY_FITS) and held > self.options.memory_limit

    @contextmanager
    def without_collector(self) -> Iterator[None]:
        """Turn off the garbage collector, which compiling would make scan the user's objects many times."""
        self.holds_collector = gc.isenabled()
        self.set_collector(False)
        try:
            yield
        finally:
            self.set_collector(True)
            self.holds_collector = False

    def set_collector(self, is_on: bool) -> None:
        if self.holds_collector:
            (gc.enable if is_on else gc.disable)()

    # The allowance

    @contextmanager
    def charging(self) -> Iterator[None]:
        """Charge the enclosed work to the allowance, since it is wasted if the interpreter finishes first."""
        self.attempted = self.resumed = perf_counter()
        try:
            # Once compiled code has begun, a side effect of the trial could reach it through recompiling.
            with pausing(self if self.trial and not self.search.notes.may_have_effects else NEVER):
                yield
        finally:
            self.charge()

    def charge(self) -> None:
        self.lost, self.resumed = self.lost + perf_counter() - self.resumed, perf_counter()

    def allowance_left(self, nodes: int = 0) -> float:
        """The seconds of allowance left, as if the trial had run long enough to visit `nodes` nodes."""
        reached, seconds = self.marks[-1] if self.is_over else (1, self.seconds)
        return ALLOWANCE + (1 + SHARE) * seconds * max(1, nodes / max(reached, 1)) - seconds - self.lost

    def can_afford(self, seconds: float) -> bool:
        self.charge()
        return self.trial is None or self.allowance_left(self.search.nodes * bool(self.is_over)) >= seconds

    def note_progress(self) -> None:
        """Set `searched` to the fraction of the tree that the trial has searched, or to 0 if unknown."""
        self.searched = self.trial.figures().get("share", 0.0) if self.trial else 0.0

    def allowed_excess(self) -> float:
        """The seconds by which compiling may exceed the allowance, or `-RESERVE` after large tables."""
        left = (self.marks[-1][1] or self.seconds) * (1 / self.searched - 1) if self.searched else inf
        return min(self.overdraft, SHARE * left) if self.reading < LARGE_TABLES else -RESERVE

    def before(self, seconds: float) -> None:
        self.reading += seconds
        self.wait_for(seconds)

    def wait_for(self, seconds: float) -> None:
        needed, nodes = seconds - self.allowed_excess(), self.search.nodes
        if self.can_afford(needed):
            return
        if self.is_over is None:
            self.postpone(lambda: self.allowance_left() >= needed + 2 * (self.resumed - self.attempted))
        deadline, paused = self.deadline, self.resumed
        self.deadline += paused - self.attempted
        self.interpret(lambda: self.allowance_left(nodes) >= needed)
        searched = self.resumed - paused
        self.deadline = deadline - searched  # `go_native` then adds the whole attempt, searching included

    def until(self, is_ready: Callable[[], bool]) -> None:
        """Run the trial until `is_ready()`. `timeout` ignores this time, which would otherwise be idle."""
        self.charge()
        if self.is_over:
            deadline, self.deadline = self.deadline, inf
            self.interpret(is_ready)
            self.deadline = deadline
        elif not self.has_waited:  # wait only once, or a caller who changes a global forces endless compiling
            self.has_waited = True
            self.postpone(
                lambda: is_ready() and self.allowance_left() >= self.resumed - self.attempted - OVERDRAFT
            )

    def postpone(self, is_due: Callable[[], object]) -> None:
        self.is_due = is_due
        raise Postponed

    def interpret(self, is_enough: Callable[[], object]) -> None:
        """Continue the trial until `is_enough()`, from within compiling or a step of compiled code."""
        assert self.trial and self.is_over
        search, seconds, self.taken = self.search, self.seconds, self.taken + 1
        self.turn_to(self.trial, self.marks[-1][1])
        try:
            self.set_collector(True)
            with pausing(NEVER):
                while not (self.is_over() or is_enough() or self.is_short_of_memory()):
                    self.step()
        except Exception as error:
            raise Overtaken from error
        finally:
            self.set_collector(False)
            self.resumed = perf_counter()
        if self.is_over():
            raise Overtaken
        self.note_progress()
        if search is not self.trial:
            self.turn_to(search, seconds)
