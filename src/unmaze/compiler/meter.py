"""Measures how much of a program's time goes to callbacks into Python."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from time import perf_counter

PATIENCE_SECONDS = 0.25


class Meter:
    def __init__(self, reason: str) -> None:
        self.reason, self.lock = reason, threading.Lock()
        self.in_all = self.in_python = 0.0
        self.interruptions: list[BaseException] = []
        """The exceptions that signal handlers raised during callbacks. Each made its node deoptimize."""

    def __reduce__(self) -> tuple[object, ...]:
        return Meter, (self.reason,), {"interruptions": self.interruptions}  # the code points to that list

    def run(self, native: Callable[[], int]) -> int:
        """Run and time a kernel. If callbacks are frequent, threads take turns, to avoid GIL contention."""
        with self.lock if 4 * self.in_python >= self.in_all else nullcontext():
            began = perf_counter()
            status = native()
            self.in_all += perf_counter() - began
        if self.interruptions and threading.current_thread() is threading.main_thread():
            raise self.interruptions.pop()
        return status

    @property
    def is_most(self) -> bool:
        return 2 * self.in_python > self.in_all > PATIENCE_SECONDS / 4

    @property
    def is_worth_it(self) -> bool:
        """Whether compiled code does enough besides callbacks to be faster than the interpreter alone."""
        return self.in_all < PATIENCE_SECONDS or self.in_python < 0.8 * self.in_all
