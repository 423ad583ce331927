"""`engine="auto"` on a user's problem: the interpreter's search is kept until compiled code is far ahead.

The *trial* is the interpreter's search, which may end at any moment. Compiling has an *allowance* of time,
which grows with the trial's, and the trial goes on whenever that is used up. Compiled code then searches
again from the start, and is dropped if the interpreter would reach the same node sooner.
"""

import gc
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from math import inf
from time import perf_counter, process_time

from ..compiler.pauses import NEVER, Pauses, Unwinding, pausing
from ..errors import Outgrown
from . import forking, profile
from .loop import Run, S
from .options import Options
from .profile import Outcome, Profile
from .progress import QUIET_SECONDS
from .series import series_of

CALLS = count()
ALLOWANCE, SHARE = 1.2, 0.25
"""The allowance is this many seconds, plus this fraction of the interpreter's time."""
FREE_READING = 0.1
"""Tables may be read for this many seconds, plus as long as the interpreter has searched."""
PATIENCE = 10
"""After a refusal in the last run, the interpreter runs for this many times as long as that attempt took."""
USUAL_COST = 0.4
"""The seconds that compiling usually takes. A tree that will be done by then is left to the interpreter."""
WARMING_UP = 0.1
"""Compiled code's first seconds, which are ignored in judging its speed; fewer if it relies on Python."""
FIRST_SAMPLES = 50
"""The interpreter's nodes before the first compiled call of a series, for the differential check."""
FAR_AHEAD = 20
"""The trial is closed once compiled code, if free of side effects, has this many times its nodes."""
GRACE = 4.0
"""If a search `compiles_eagerly`, the trial's first so many seconds of waiting for that are not timed."""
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
        functions: Sequence[object],
        empty_caches: Collection[object],
    ) -> None:
        """`functions` are all that the search calls, and the first is `moves`."""
        self.profile, self.series = Profile(functions[0], next(CALLS)), series_of(functions[0])
        self.is_hot, self.began_empty = self.series.is_hot(functions), empty_caches
        options.feedback.update(varying=self.series.varying, layouts=self.series.layouts)
        self.began = self.resumed = perf_counter()
        self.trial: S | None = None
        self.is_over: Callable[[], object] | None = None
        """The test for the end of the search, or None in `solutions`, whose caller drives the steps."""
        self.is_due: Callable[[], object] = lambda: True
        self.lost = self.reading = self.native_seconds = 0.0
        """The seconds that compiling has taken, those of them that went to tables, and compiled code's."""
        self.holds_collector = False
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
        self.record_profile()

    def record_profile(self) -> None:
        """Tell the series and the profile how long the interpreter took, or would have taken."""
        if is_native := self.search.engine == "native":
            self.series.add_interpreted(*self.marks[-1])
            seconds = self.series.interpreters_seconds(self.search.nodes)
        else:
            self.series.add_interpreted(self.search.nodes, seconds := self.seconds)
        self.series.add_call(seconds, 0.0 if self.on_trial else seconds - self.seconds - self.overhead)
        self.series.is_checked |= is_native
        if self.on_trial and (self.is_hot or self.fallback):
            return
        if is_native or self.fallback in (None, TOO_LATE):
            self.profile.record(Outcome(seconds))
        elif not self.is_hot:
            self.profile.record(Outcome(self.overhead, self.fallback or ""))

    def has_tried_enough(self) -> bool:
        if self.is_over and self.is_hot:
            return self.series.is_checked or self.seconds > 0
        if self.is_over and self.seconds > profile.SHORT_TRIAL and any(last := self.profile.last):
            is_waiting = last.refusal and self.seconds < PATIENCE * last.seconds
            self.fallback = last.refusal if is_waiting and super().has_tried_enough() else None
            return not is_waiting
        if not super().has_tried_enough():
            return False
        return bool(self.seconds >= USUAL_COST * self.search.figures().get("share", 0.0))

    def nodes_left(self) -> int:
        left = super().nodes_left()
        return min(left, FIRST_SAMPLES) if self.is_hot and self.on_trial and self.is_over else left

    @property
    def expected_seconds(self) -> float:
        """How long the interpreter is known to need, from the last run or for the series so far."""
        return self.series.seconds if self.is_hot else self.profile.last.seconds

    # The race between the engines

    def step(self) -> None:
        search, trial, seconds, used = self.search, self.trial, self.seconds, process_time()
        if trial is None or search is trial:
            super().step()
            if self.search is trial:
                self.marks.append((trial.nodes, self.seconds))
        elif search.nodes > FAR_AHEAD * trial.nodes and not search.notes.may_have_effects:
            self.end_trial()
        elif not self.trial_is_quicker(trial, search):
            super().step()
            # Count at most the CPU time, so that a stall of the machine does not make the code look slow.
            self.native_seconds += max(0.0, min(self.seconds - seconds, process_time() - used))
        elif (library := search.notes.library) and library.optimizer and self.may_wait_for_better(search):
            self.interpret(library.poll)
            self.native_seconds = 0.0
            if self.is_short_of_memory():
                self.end_trial()
        elif trial.nodes >= search.nodes or search.notes.may_have_effects:
            self.fall_back(search.notes.fallback or NO_QUICKER)
        else:
            self.interpret(lambda: trial.nodes >= search.nodes or not self.trial_is_quicker(trial, search))
            if self.is_short_of_memory():
                self.end_trial()

    def may_wait_for_better(self, native: S) -> bool:
        """Whether optimizing may make compiled code the quicker, so that it is judged again afterwards."""
        return bool(self.is_over) and not (native.notes.may_have_effects or native.notes.fallback)

    def trial_is_quicker(self, trial: S, native: S) -> bool:
        """Whether the trial is quicker. Past its last node this is a guess: later nodes may be slower."""
        seconds = self.native_seconds - WARMING_UP / (4 if native.notes.fallback else 1)
        if (at := bisect_right(self.marks, (native.nodes, inf))) < len(self.marks):
            return self.marks[at][1] < seconds
        return self.marks[-1][1] * native.nodes < trial.nodes * seconds

    # Changes of engine

    def go_native(self) -> bool:
        if not self.is_due():
            return False
        began = perf_counter()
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
        if self.is_hot and self.series.is_checked and not self.seconds:
            with suppress(Outgrown):
                return self.make(True, None)  # with no search before it, it has no samples to check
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
        return self.trial is not None and not self.options.has_room_for(4 * self.trial.memory())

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
        self.reading = 0.0
        try:
            # Once compiled code has begun, a side effect of the trial could reach it through recompiling.
            with pausing(self if self.trial and not self.search.notes.may_have_effects else NEVER):
                yield
        finally:
            self.charge()

    def charge(self) -> None:
        self.lost, self.resumed = self.lost + perf_counter() - self.resumed, perf_counter()

    def can_afford(self, more: float = 0.0) -> bool:
        """Whether the allowance lets compiling go on, and for `more` seconds."""
        seconds = max(self.marks[-1][1] if self.is_over else self.seconds, self.expected_seconds)
        return self.lost + more <= ALLOWANCE + SHARE * seconds and self.reading <= FREE_READING + seconds

    def before(self, reading: float) -> None:
        self.reading += reading
        self.charge()
        if self.trial is None or self.can_afford():
            return
        if self.is_over is None:
            self.is_due = partial(self.can_afford, 2 * (self.resumed - self.attempted))
            raise Postponed
        self.pause_until(self.can_afford)

    def elsewhere(self, compile: Callable[[], object]) -> bool:
        def undisturbed() -> None:
            self.trial = None  # in the copy, which thus never pauses
            compile()

        # A call of a hot series would always end before the copy does.
        if self.is_hot or not (self.is_over and self.trial is self.search and forking.can_fork()):
            return False
        try:
            fork = forking.Fork(undisturbed)
        except OSError:
            return False
        with fork.reply:
            self.charge()
            began, self.deadline = (
                perf_counter(),
                self.deadline + (grace := GRACE * self.search.compiles_eagerly),
            )
            try:
                self.pause_until(fork.is_ready)
            except Overtaken:
                if self.seconds < profile.LONG:
                    fork.kill()
                raise
            finally:
                self.deadline -= grace
            if has_returned := fork.has_returned():
                self.deadline += min(grace, perf_counter() - began)
            return has_returned

    def pause_until(self, is_enough: Callable[[], object]) -> None:
        deadline, paused = self.deadline, self.resumed
        self.deadline += paused - self.attempted
        self.interpret(is_enough)
        searched = self.resumed - paused
        self.deadline = deadline - searched  # `go_native` then adds the whole attempt, searching included

    def interpret(self, is_enough: Callable[[], object]) -> None:
        """Continue the trial until `is_enough()`, from within compiling or between steps of compiled code."""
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
        if search is not self.trial:
            self.turn_to(search, seconds)
