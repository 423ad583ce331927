"""Compiles in a copy of this process, so that the interpreter's search loses no time if that is in vain.

The copy has all of the user's objects. It puts its program in the cache, where this process then finds it.
If the search ends first, the copy finishes anyway, for the next run of the script.
"""

import gc
import os
import select
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ..errors import NotCompiled
from .threads import usable_cores

LONGEST_SECONDS = 30
DONE, REFUSED = b"+", b"-"
COPIES: list[int] = []
"""The process ids of the copies that may still be running."""


def can_fork() -> bool:
    """Whether a copy is safe, and has a core of its own. A lock that another thread held would stay held."""
    if sys.platform != "linux" or threading.active_count() > 1 or usable_cores() < 2:
        return False
    COPIES[:] = [pid for pid in COPIES if is_running(pid)]
    return len(COPIES) < 2  # the last one may not have left yet


def is_running(pid: int) -> bool:
    with suppress(ChildProcessError):
        return os.waitpid(pid, os.WNOHANG)[0] == 0
    return False


class Fork:
    """A call of `compile` in a copy of this process. Making it raises `OSError` if the system refuses."""

    def __init__(self, compile: Callable[[], object]) -> None:
        reading, writing = os.pipe()
        self.reply, self.poller = open(reading, "rb"), select.poll()  # noqa: SIM115
        self.poller.register(reading)
        try:
            with warnings.catch_warnings(action="ignore"):  # about the threads of a library such as BLAS
                self.pid = os.fork()
            if not self.pid:
                work_as_copy(compile, writing)
        except OSError:
            self.reply.close()
            raise
        finally:
            os.close(writing)
        COPIES.append(self.pid)

    def is_ready(self) -> bool:
        return bool(self.poller.poll(0))

    def has_returned(self) -> bool:
        """Wait for the call, and say whether it returned. Raises its `NotCompiled`, if it raised one."""
        reply = self.reply.read()
        if reply.startswith(REFUSED):
            raise NotCompiled(reply[1:].decode(errors="replace"))
        return reply == DONE

    def kill(self) -> None:
        if is_running(self.pid):
            os.kill(self.pid, signal.SIGKILL)


def work_as_copy(compile: Callable[[], object], pipe: int) -> NoReturn:
    """Make the call, and leave without a trace: nothing is flushed, finalized or run at exit."""
    try:
        gc.disable()
        for number in signal.valid_signals():
            if callable(signal.getsignal(number)) or number == signal.SIGALRM:
                signal.signal(number, signal.SIG_DFL)
        signal.alarm(LONGEST_SECONDS)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for file in {*map(int, os.listdir("/proc/self/fd"))} - {pipe, nowhere}:
            os.dup2(nowhere, file)  # or whoever waits for a pipe or a lock of the user's would wait for this
        try:
            compile()
            reply = DONE
        except NotCompiled as refusal:
            reply = REFUSED + str(refusal).encode(errors="replace")
        with open(pipe, "wb") as end:
            end.write(reply)
    finally:
        os._exit(0)
