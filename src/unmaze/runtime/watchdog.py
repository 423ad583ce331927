"""Ends a search at its `timeout`, even while a user's function keeps the loop from checking the time.

Once the time is up, a thread samples the search's call stack. If it finds the user's code there again and
again, with no step of the search in between, it raises `Overdue` in that code. On the main thread a signal
does the raising, since that also ends a blocking call such as `time.sleep`. A timer sends the same signal,
for a call that never lets another thread run, such as a regular expression that backtracks.
"""

from __future__ import annotations

import re
import signal
import sys
import threading
from inspect import CO_GENERATOR
from itertools import takewhile
from time import perf_counter
from types import FrameType
from typing import TYPE_CHECKING, Any

from ..model.decorated import end_pauses
from ..results import Partial, Stopped
from .frames import enters_users_code, module_of, stack_from
from .setup import out_of_time

if TYPE_CHECKING:
    from .loop import Run

SAMPLE_SECONDS = 0.1
GRACE_SECONDS = 0.4
"""How long the user's code may run on, so that a search normally stops between two steps."""
CALLERS = re.compile(r"unmaze\.(problem|verbs|search\.trace|(model|plain|tree|graph|graph\.anytime)\.\w+)")
"""Modules that call the user's functions directly. A function in C, like `pattern.match`, has no frame."""
FEWEST_SAMPLES = 4
"""A function in C is interrupted only after this many samples. A long garbage collection gives fewer."""
SIGNAL = getattr(signal, "SIGVTALRM", None)
SIGNALLED: list[Watchdog] = []
"""The watchdogs that the signal's handler serves."""


class Overdue(BaseException):
    """Interrupts a user's function. It is not an `Exception`, which that function might catch."""


class Watchdog:
    """A context manager that turns an overrun of its block into `Stopped`. With no timeout it is idle."""

    def __init__(self, timeout: float | None = None, may_block: bool = True) -> None:
        """If `may_block` is false, a CPU timer is used alone where possible: it costs less than a thread."""
        self.timeout, self.may_block = timeout, may_block
        self.thread: threading.Thread | None = None
        self.samples = 0
        self.run: Run[Any] | None = None
        self.firings = 0
        self.stuck_since: float | None = None
        self.grace = GRACE_SECONDS

    @property
    def has_fired(self) -> bool:
        return self.firings > 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Watchdog, ()  # it watches only the process that made it

    def __enter__(self) -> None:
        if self.timeout is None:
            return
        self.block, self.deadline = sys._getframe(1), perf_counter() + self.timeout
        self.ended, self.earlier_timer = threading.Event(), None
        delay = min(self.timeout + SAMPLE_SECONDS, 1e6)
        if can_take_signal():
            SIGNALLED.append(self)
            if not self.block.f_code.co_flags & CO_GENERATOR:  # a generator may never be closed
                self.earlier_timer = signal.setitimer(signal.ITIMER_VIRTUAL, delay, SAMPLE_SECONDS)
        if self.may_block or not self.earlier_timer:
            self.thread = threading.Thread(target=self.watch, args=[delay], name="unmaze", daemon=True)
            self.thread.start()

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        end_pauses()  # every verb ends here
        if self.timeout is None:
            self.run = None  # in a cycle, the search's memory would wait for the garbage collector
            return
        if self.earlier_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, *self.earlier_timer)
        self.ended.set()
        # The garbage collector may close a generator on any thread.
        if self.thread and self.thread is not threading.current_thread():
            self.thread.join()
        if self in SIGNALLED:
            SIGNALLED.remove(self)
            if not SIGNALLED and can_take_signal():  # no timer or thread is left to send the signal
                signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
        run, self.run = self.run, None
        del self.block
        # A function that caught `Overdue` may have given a wrong value, so any answer is discarded.
        if self.has_fired and raised not in (KeyboardInterrupt, GeneratorExit):
            limit = out_of_time(self.timeout)
            if run and hasattr(run, "search"):
                raise run.stopped(limit) from None
            raise Stopped(limit.reason, Partial(nodes=0, seconds=self.timeout), limit.detail) from None

    def note_step(self) -> None:
        if self.has_fired:
            raise Overdue
        self.stuck_since = None

    def watch(self, delay: float) -> None:
        while not self.ended.wait(delay):
            delay = SAMPLE_SECONDS
            if not (thread := self.searching_thread()):
                self.stuck_since = None
            elif self in SIGNALLED and thread == threading.main_thread().ident:
                signal.pthread_kill(thread, signal.SIGVTALRM)
            elif self.is_overdue(sys._current_frames().get(thread)):
                import ctypes

                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Overdue))

    def searching_thread(self) -> int | None:
        """The thread that is in the block now. There is none while a generator waits for its reader."""
        return next((thread for thread, top in sys._current_frames().items() if self.frames_to(top)), None)

    def frames_to(self, frame: FrameType | None) -> list[FrameType]:
        """The frames from the block's down to this one; or none, if this one is outside the block."""
        frames, block = [*stack_from(frame)], self.block
        return frames[frames.index(block) :: -1] if block in frames else []

    def is_overdue(self, frame: FrameType | None) -> bool:
        """Take one sample, and say whether to interrupt the user's code.

        The run's deadline is not enough to decide, since it can lie far ahead while the run compiles.
        """
        # The signal may come again while its handler runs.
        frames = [*takewhile(lambda frame: frame.f_globals is not globals(), self.frames_to(frame))]
        calls_builtin = bool(frames and CALLERS.fullmatch(module_of(frames[-1])))
        if not (calls_builtin or enters_users_code(frames)):
            self.stuck_since = None
            return False
        now, deadline = perf_counter(), self.run.deadline if self.run else self.deadline
        self.samples = self.samples + 1 if self.stuck_since else 1
        since = self.stuck_since = self.stuck_since or now
        is_overdue = now > max(since + self.grace, min(deadline, since + (self.timeout or 0)))
        is_overdue &= not calls_builtin or self.samples > FEWEST_SAMPLES
        self.firings += is_overdue
        return is_overdue


def can_take_signal() -> bool:
    """Install the signal's handler, unless this is not the main thread or the program has its own."""
    if SIGNAL is None or threading.current_thread() is not threading.main_thread():
        return False
    if (handler := signal.getsignal(SIGNAL)) == signal.SIG_DFL:
        signal.signal(SIGNAL, handler := interrupt_if_overdue)
    return handler is interrupt_if_overdue


def interrupt_if_overdue(_: int, frame: FrameType | None) -> None:
    if any(watchdog.is_overdue(frame) for watchdog in SIGNALLED):
        raise Overdue
